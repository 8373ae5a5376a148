// A database that was restored has forgotten payouts and chargebacks, so it must not pay out until it has caught up
// with Stripe. The permit names the `payouts` table by its oid, which a restore usually changes.
// The hub's own backups leave it out as well.
import type { Transaction } from '../platform/database.ts';

export async function payoutsPaused(db: Transaction): Promise<boolean> {
  const permits = await db.$queryRaw<unknown[]>`
    SELECT table_oid FROM payout_permits WHERE table_oid = 'payouts'::regclass::oid::bigint`;
  return permits.length === 0;
}

export async function pausePayouts(db: Transaction): Promise<void> {
  await db.payoutPermit.deleteMany();
}

export async function resumePayouts(tx: Transaction): Promise<void> {
  await tx.$executeRaw`INSERT INTO payout_permits VALUES ('payouts'::regclass::oid::bigint) ON CONFLICT DO NOTHING`;
}
