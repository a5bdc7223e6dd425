/** What the built-in server names as its provider at `/auth/config`, unless it needs no token. */
export const TOKEN_PROVIDER = "Token";
