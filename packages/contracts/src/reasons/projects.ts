/** What the hub says of projects, approvals and batches. */
export const PROJECTS = {
  project_budget_reached:
    "This would pass the project's budget of {budget} {currency}. Raise the budget, or wait for held money to return.",
  project_currency_differs: "The project's budget is in {limited}, so it cannot spend {currency}.",
  project_keeps_currency: "The project's budget is in {currency}. Give the amount in it.",
  project_closed: 'The project is closed. Start a new one for more work.',
  project_ended: 'The project was closed before the work was done.',
  project_budget_in_use: 'The project has spent or holds {used} {currency}. Give a budget of at least that.',
  project_over_budget: 'It has spent or holds {used}, and its budget is {budget}.',
  project_deadline_passed: 'Give a time in the future.',
  project_key_confined: "A project's key only hires and reads within its project.",
  project_key_scopes: "The scopes of a project's key cannot change.",
  too_many_project_keys: 'A project has at most {limit} keys. Revoke one first.',
  approval_asked: 'This can cost {amount} {currency}, so it waits for approval. Nothing is held until then.',
  batch_approval_asked:
    'These {rows} rows can cost {amount} {currency}, so they wait for approval. Nothing is held until then.',
  approval_pending: 'The task waits for approval, and not for an answer.',
  no_approval_pending: 'Nothing waits for approval here.',
  approval_declined: 'The spending was declined.',
  approval_declined_because: 'The spending was declined: {words}',
  approval_expired: 'The deadline passed before anyone approved the spending.',
  approval_amount_changed: 'It now asks for {amount} {currency}. Nothing was approved. Look at it, and decide again.',
  key_cannot_approve: 'A key with spending limits cannot approve spending, or raise the limits of a project.',
  sender_cannot_approve: 'The key that sent a task cannot decide on it. Ask a person, or use another key.',
  subscription_needs_approval:
    'A period costs {amount} {currency}, which is more than this key may spend without approval.',
} as const;
