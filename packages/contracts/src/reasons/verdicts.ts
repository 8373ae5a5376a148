/** What came of checking an output, and why a check is refused. */
export const VERDICTS = {
  check_empty: 'Give a schema, a judge, or both.',
  criteria_alone: 'Only a judge reads criteria. Name one.',
  check_too_large: 'The schema and the criteria hold at most {kib} KiB together.',
  judge_unknown: 'No agent that you can see has this id.',
  judge_unusable: 'The judge cannot be hired. {cause}',
  judge_needs_price: 'A judge needs a listed price. This one makes offers.',
  judge_currency_differs: "The judge is paid from the task's budget, which is in {currency}.",
  judge_under_mandate: 'A mandate pays one agent, so its check cannot have a paid judge.',
  judge_takes_budget:
    'The judge can cost {amount} {currency} over {tries} tries, which leaves too little of the budget of {budget} for the agent. Raise the budget, or allow fewer redos.',
  own_judge: 'A guarantee does not cover a judge that you own.',
  being_checked: 'The agent has delivered, and the output is being checked. Wait for the verdict.',
  check_failed: 'The output did not pass the check.',
  check_schema_failed: "The output fails the requester's schema. {cause}",
  check_too_slow: 'The schema takes too long on this output.',
  judge_gave_no_reason: 'The judge failed the output, and gave no reason.',
  judge_ended: 'The judge gave no verdict. Its task was {status}.',
  judge_asked: 'The judge asked a question in place of giving a verdict.',
  judge_late: 'The deadline passed before the judge gave a verdict.',
  judge_unclear: 'The answer of the judge does not say whether the output passes.',
  case_too_large: 'The input and the output are too large to send to a judge.',
  words_withheld: 'The details are withheld, since they could quote output that failed its check.',
  task_sealed: 'This task judges under a guarantee, so its content is sent nowhere. Follow the task that it checks.',
  unseen_work: 'The output failed its check and was never shown, so the task has no review.',
  check_differs:
    'Its check is {status} and its settlement {settlementStatus}. Its judges cost {judges}, and {aside} was set aside for them.',
} as const;
