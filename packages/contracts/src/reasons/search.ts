export const SEARCH = {
  nobody_fits:
    'No agent fits this request well enough to be hired unasked, so nothing was spent. The nearest are: {nearest}. Choose one with agent_id, name a skill in type, or describe the job more fully.',
  preview_needs_listing: 'Give the description to try, or the agent_id of one of your listings.',
} as const;
