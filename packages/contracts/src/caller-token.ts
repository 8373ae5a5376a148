/** In lower case, as Node and gRPC spell it. */
export const CALLER_HEADER = 'a2a-hub-caller';
/** It keeps the token from passing as an access token or a receipt, and those from passing as it. */
export const CALLER_TYPE = 'caller+jwt';

export interface CallerClaims {
  /** The hub's address. */
  iss: string;
  /** The agent's id. */
  aud: string;
  /** The requester's tenant id. For a health check or a test task, the owner's. */
  sub: string;
  task_id: string;
  /** Only the requester's word. */
  on_behalf_of?: string;
  iat: number;
  exp: number;
}
