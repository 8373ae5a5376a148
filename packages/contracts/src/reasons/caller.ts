/** Why the terms that say who is calling, and who may answer, are refused. */
export const CALLER = {
  credentials_need_agent: 'Credentials go only to an agent that you name. Give its agent_id.',
  no_header_wanted: 'The agent asks for no credentials. Leave them out.',
  header_not_wanted: 'The agent does not ask for this header. It asks for: {names}.',
  header_in_auth: "The hub sends {name} with the listing's own credentials, so requesters cannot. Name another header.",
  forwarded_refused: 'The agent refused the credentials. Check those that you gave for: {names}.',
  reputation_too_low: "The agent's reputation is {reputation}, and the task asks for at least {least}.",
  agent_not_verified: "The task asks for a verified agent, and this agent's owner has not proved its domain.",
  asks_requesters_to_sign_in: 'It answers, and asks for the credentials that requesters give.',
} as const;
