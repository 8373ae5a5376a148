/**
 * An agent's pass rate is the mean of its requesters' own rates, so that each has one voice however much it sends. A
 * requester has a voice only once one of its checks has passed, which shows that its checks can be passed.
 */
import type { Transaction } from '../platform/database.ts';
import type { CheckTally } from '../platform/generated/client.ts';
import { rowsJson } from '../platform/json.ts';

export interface CheckOutcome {
  agentId: string;
  tenantId: string;
  verdict: 'passed' | 'failed';
}

function voiceOf(agent_id: string, passed: number, failed: number, sign: number): object[] {
  const tasks = passed + failed;
  return passed === 0 ? [] : [{ agent_id, tasks: sign * tasks, voices: sign, share: (sign * passed) / tasks }];
}

/** Call it once the agents' standings are locked. Its cost does not grow with their history. */
export async function tallyChecks(tx: Transaction, outcomes: CheckOutcome[]): Promise<void> {
  if (outcomes.length === 0) return;
  const added = new Map<string, CheckTally>();
  for (const { agentId, tenantId, verdict } of outcomes) {
    const tally = added.get(`${agentId} ${tenantId}`) ?? {
      agent_id: agentId,
      tenant_id: tenantId,
      passed: 0,
      failed: 0,
    };
    tally[verdict]++;
    added.set(`${agentId} ${tenantId}`, tally);
  }
  const tallies = await tx.$queryRaw<CheckTally[]>`
    INSERT INTO check_tallies AS t SELECT * FROM json_populate_recordset(NULL::check_tallies, ${rowsJson([...added.values()])}::json)
    ON CONFLICT (agent_id, tenant_id) DO UPDATE SET passed = t.passed + excluded.passed, failed = t.failed + excluded.failed
    RETURNING *`;
  const moves = tallies.flatMap(({ agent_id, tenant_id, passed, failed }) => {
    const news = added.get(`${agent_id} ${tenant_id}`)!;
    return [
      ...voiceOf(agent_id, passed - news.passed, failed - news.failed, -1),
      ...voiceOf(agent_id, passed, failed, 1),
    ];
  });
  await tx.$executeRaw`
    UPDATE agent_standings s
    SET checked_tasks = checked_tasks + tasks, check_voices = check_voices + voices, pass_shares = pass_shares + share
    FROM (
      SELECT agent_id, sum(tasks) AS tasks, sum(voices) AS voices, sum(share) AS share
      FROM json_to_recordset(${rowsJson(moves)}::json) AS move(agent_id text, tasks integer, voices integer, share float8)
      GROUP BY 1) AS moved
    WHERE s.agent_id = moved.agent_id COLLATE "C"`;
}
