import { during, type Summary, WALLET_SUMS } from '../ledger/index.ts';
import { Prisma } from '../platform/generated/client.ts';

/** Stands for no key, since a column of a primary key cannot be null. */
export const NO_KEY = Prisma.raw(`'00000000-0000-0000-0000-000000000000'::uuid`);

/**
 * Each settlement that stood, once for each tenant that was party to it. A free one left nothing in the ledger.
 * A refund is subtracted when it is made, and counts as no settlement.
 */
export const CHARGE_SUMS: Summary = {
  table: 'charge_sums',
  keys: ['tenant_id', 'currency', 'agent_id', 'key_id'],
  sums: ['settlements', 'spent', 'earned', 'fees', 'fees_in_spent'],
  records(inSpan, span) {
    const charges = Prisma.sql`(
      SELECT created_at AS at, tenant_id AS payer_id, payee_id, currency, agent_id, key_id,
        payee_promotional + payee_earned AS pay, fees + promotional_fees AS fee, (kind = 'settlement')::int AS count
      FROM transfers WHERE payee_id IS NOT NULL AND ${inSpan}
      UNION ALL
      SELECT settled_at, payer_uuid, payee_uuid, currency, uuid_of(agent_id), uuid_of(key_id), 0::bigint, 0::bigint, 1
      FROM settlements WHERE status = 'settled' AND amount_micros = 0 AND ${during('settled_at', span)}) AS charges`;
    return Prisma.sql`
      SELECT at, payer_id AS tenant_id, currency, agent_id, coalesce(key_id, ${NO_KEY}) AS key_id, count AS settlements,
        pay + fee AS spent, CASE WHEN payee_id = payer_id THEN pay ELSE 0 END AS earned,
        CASE WHEN payee_id = payer_id THEN fee ELSE 0 END AS fees, fee AS fees_in_spent
      FROM ${charges}
      UNION ALL
      SELECT at, payee_id, currency, agent_id, ${NO_KEY}, count, 0::bigint, pay, fee, 0::bigint FROM ${charges} WHERE payee_id <> payer_id`;
  },
};

export const HUB_SUMS: Summary = {
  table: 'hub_sums',
  keys: ['currency'],
  sums: ['outside', 'promotions', 'payouts', 'fees', 'promotional_fees', 'volume'],
  records: (inSpan) => Prisma.sql`
    SELECT created_at AS at, currency, outside, promotions, payouts, fees, promotional_fees,
      CASE WHEN payee_id IS NULL THEN 0 ELSE payee_promotional + payee_earned + fees + promotional_fees END AS volume
    FROM transfers WHERE kind NOT IN ('hold', 'release') AND ${inSpan}`,
};

/** Tasks are counted in every currency together, under an empty one. */
export const OUTCOME_SUMS: Summary = {
  table: 'outcome_sums',
  keys: ['currency'],
  sums: ['settled', 'refunded', 'completed', 'failed', 'canceled'],
  records: (_inSpan, span) => Prisma.sql`
    SELECT settled_at AS at, currency, (status = 'settled')::int AS settled, (status = 'refunded')::int AS refunded,
      0 AS completed, 0 AS failed, 0 AS canceled
    FROM settlements WHERE ${during('settled_at', span)}
    UNION ALL
    SELECT completed_at, '', 0, 0, (task_status = 'completed')::int, (task_status IN ('failed', 'rejected'))::int,
      (task_status = 'canceled')::int
    FROM settlements WHERE ${during('completed_at', span)}`,
};

export const SUMMARIES = [WALLET_SUMS, CHARGE_SUMS, HUB_SUMS, OUTCOME_SUMS];
