import { join } from "node:path";
import { sqliteStore } from "../../../src/server/store/sqlite/sqlite-store.ts";
import { describeStore } from "./contract.ts";

describeStore("SQLite", (box) => sqliteStore(join(box.root, "server.db")));
