/** The tables of managed sessions, part of state.db's first format. */
export const MANAGED_TABLES = "";
