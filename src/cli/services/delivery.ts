import type { DeliveryServices } from "../../delivery/services.ts";
import { takeInSpool } from "../../hooks/spool.ts";
import { startGenerator } from "../../process/background.ts";
import { readRepository } from "../../sessions/inspect/repository.ts";
import { finalWorktree } from "../../sessions/inspect/worktree.ts";

export const DELIVERY_SERVICES: DeliveryServices = { takeInSpool, readRepository, finalWorktree, startGenerator };
