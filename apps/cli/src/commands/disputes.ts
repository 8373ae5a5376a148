import type { DisputeGroup, GroupProgress } from '@a2a-hub/contracts/dispute-groups';
import { Command } from 'commander';
import { listCommand, show, withExamples } from '../options.ts';
import { type Columns, details, timeOf } from '../output.ts';
import { hubOf } from '../session.ts';

const COLUMNS: Columns<DisputeGroup> = {
  BATCH: (group) => group.batch_id,
  AGENT: (group) => group.agent_id,
  OPEN: (group) => group.count,
  ANSWERED: (group) => group.answered,
  AMOUNT: ({ amount, currency }) => `${amount} ${currency}`,
  ENDS: (group) => timeOf(group.ends_at),
  REASON: (group) => group.samples[0]?.reason,
};

export const disputesCommand: Command = withExamples(
  new Command('disputes').description("answer or settle all of a batch's disputes at once"),
  'disputes',
  'disputes concede bat_… The model was misconfigured',
  'disputes resolve bat_… 0.5 Half of each was usable',
).addCommand(
  listCommand('list', COLUMNS, (command, page) => hubOf(command).disputeGroups.list(page)).description(
    'the batches that have open disputes',
  ),
  { isDefault: true },
);

function decision(usage: string, description: string): Command {
  return disputesCommand
    .command(usage)
    .description(description)
    .option('--agent <id>', "only this agent's, where the batch went to several");
}

function showProgress(command: Command, progress: GroupProgress): void {
  show(command, progress, details({ Disputes: progress.changed }));
}

type Flags = { agent?: string };

decision('answer <batch> <message...>', 'add a statement to each').action(
  async (id: string, words: string[], { agent }: Flags, command: Command) => {
    const statement = { message: words.join(' '), agent_id: agent };
    showProgress(command, await hubOf(command).disputeGroups.addStatement(id, statement));
  },
);

decision('concede <batch> [note...]', "for the agent's owner: refund them all").action(
  async (id: string, words: string[], { agent }: Flags, command: Command) => {
    const terms = { note: words.join(' ') || undefined, agent_id: agent };
    showProgress(command, await hubOf(command).disputeGroups.concede(id, terms));
  },
);

decision('resolve <batch> <executor-share> [note...]', 'for the operator: give the agent a share from 0 to 1').action(
  async (id: string, share: string, words: string[], { agent }: Flags, command: Command) => {
    const ruling = { executor_share: share, note: words.join(' ') || undefined, agent_id: agent };
    showProgress(command, await hubOf(command, 'operator').disputeGroups.resolve(id, ruling));
  },
);
