import type { DeliveryServices } from "../../delivery/services.ts";
import { takeInSpool } from "../../hooks/spool.ts";
import { startGenerator } from "../../process/background.ts";
import { readRepository } from "../../sessions/inspect/repository.ts";

export const DELIVERY_SERVICES: DeliveryServices = { takeInSpool, readRepository, startGenerator };
