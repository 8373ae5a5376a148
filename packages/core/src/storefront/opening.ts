import type { Opening, OpeningStep } from '@a2a-hub/contracts/opening';
import { type Said, say } from '@a2a-hub/contracts/reasons';
import { balanceSheets } from '../books/index.ts';
import { hasMail } from '../mail/index.ts';
import { checkStripe } from '../payments/index.ts';
import { type Actor, requireOperator } from '../platform/actor.ts';
import type { Hub } from '../platform/hub.ts';
import { isLoopback, PRODUCT_NAME, type Settings } from '../platform/settings.ts';
import { x402Terms } from '../platform/x402-settings.ts';
import { hasCompletedTask } from '../tasks/index.ts';
import { hasAccounts } from '../tenants/index.ts';

type Verdict = [OpeningStep['status'], Required<Said>];

function stepsOf(verdicts: Partial<Record<OpeningStep['step'], Verdict>>): OpeningStep[] {
  return Object.entries(verdicts).map(([step, [status, { message, why }]]) => ({
    step: step as OpeningStep['step'],
    status,
    detail: message,
    why,
  }));
}

async function firstSteps({ db }: Hub): Promise<OpeningStep[]> {
  const select = { id: true };
  const [tenant, listed, waiting, wallet, completed] = await Promise.all([
    db.tenant.findFirst({ select }),
    db.agent.findFirst({ select, where: { status: { notIn: ['pending_review', 'rejected'] } } }),
    db.agent.findFirst({ select, where: { status: 'pending_review' } }),
    db.wallet.findFirst(),
    hasCompletedTask(db),
  ]);
  return stepsOf({
    tenant: tenant ? ['done', say('step_tenant_done')] : ['to_do', say('step_tenant')],
    agent: listed ? ['done', say('step_agent_done')] : ['to_do', say(waiting ? 'step_agent_waits' : 'step_agent')],
    // A free agent takes tasks without it.
    credit: wallet ? ['done', say('step_credit_done')] : ['advised', say('step_credit')],
    task: completed ? ['done', say('step_task_done')] : ['to_do', say('step_task')],
  });
}

function addressStep({ HUB_PUBLIC_URL: url }: Settings): Verdict {
  const { protocol, hostname } = new URL(url);
  if (protocol === 'https:' && !isLoopback(hostname)) return ['done', say('step_address_done', { url })];
  return ['to_do', say('step_address', { url, setting: 'HUB_PUBLIC_URL' })];
}

function signUpStep(settings: Settings): Verdict {
  if (!hasAccounts(settings)) {
    return ['to_do', say('step_sign_in', { settings: 'SMTP_URL, HUB_OIDC_ISSUER, HUB_GITHUB_CLIENT_ID' })];
  }
  if (settings.HUB_SIGN_UP === 'open') return ['done', say('step_sign_up_done')];
  return ['advised', say('step_sign_up', { setting: 'HUB_SIGN_UP=open' })];
}

function mailStep(settings: Settings): Verdict {
  if (!hasMail(settings)) return ['advised', say('step_mail', { settings: 'SMTP_URL, HUB_MAIL_FROM' })];
  if (settings.HUB_OPERATOR_EMAILS.length > 0) return ['done', say('step_mail_done')];
  return ['advised', say('step_mail_operator', { setting: 'HUB_OPERATOR_EMAILS' })];
}

function invoicesStep({ HUB_INVOICES, HUB_LEGAL_NAME: name, HUB_ADDRESS }: Settings): Verdict {
  if (!HUB_INVOICES) return ['advised', say('step_invoices_held', { setting: 'HUB_INVOICES=false' })];
  if (name && HUB_ADDRESS) return ['done', say('step_invoices_done', { name })];
  return ['to_do', say('step_invoices', { settings: 'HUB_LEGAL_NAME, HUB_ADDRESS' })];
}

/** The first of the checkup's problems, or else of its warnings. */
async function paymentsStep(hub: Hub, actor: Actor): Promise<Verdict> {
  if (!hub.settings.STRIPE_SECRET_KEY) {
    const values = { settings: 'STRIPE_SECRET_KEY, STRIPE_WEBHOOK_SECRET' };
    return x402Terms(hub.settings)
      ? ['advised', say('step_payments_x402', values)]
      : ['to_do', say('step_payments', values)];
  }
  const { findings, mode } = await checkStripe(hub, actor, (await balanceSheets(hub, actor)).items);
  const worst =
    findings.find(({ status }) => status === 'problem') ?? findings.find(({ status }) => status === 'warning');
  if (!worst) return ['done', say('step_payments_done')];
  const stopsPayments = worst.status === 'problem' || mode !== 'live';
  return [stopsPayments ? 'to_do' : 'advised', { message: worst.detail, why: worst.why! }];
}

async function stepsBeforeOpening(hub: Hub, actor: Actor): Promise<OpeningStep[]> {
  const { settings } = hub;
  const { HUB_NAME: name, HUB_TERMS_URL: url } = settings;
  return stepsOf({
    address: addressStep(settings),
    name:
      name === PRODUCT_NAME
        ? ['advised', say('step_name', { setting: 'HUB_NAME' })]
        : ['done', say('step_name_done', { name })],
    logo: settings.HUB_LOGO_FILE
      ? ['done', say('step_logo_done')]
      : ['advised', say('step_logo', { setting: 'HUB_LOGO_FILE' })],
    terms: url ? ['done', say('step_terms_done', { url })] : ['to_do', say('step_terms', { setting: 'HUB_TERMS_URL' })],
    sign_up: signUpStep(settings),
    mail: mailStep(settings),
    review: settings.HUB_LISTING_REVIEW
      ? ['done', say('step_review_done')]
      : ['advised', say('step_review', { setting: 'HUB_LISTING_REVIEW=true' })],
    invoices: invoicesStep(settings),
    payments: await paymentsStep(hub, actor),
  });
}

/** What the operator has yet to do. It reads the Stripe account, if there is one, and changes nothing. */
export async function readOpening(hub: Hub, actor: Actor): Promise<Opening> {
  requireOperator(actor);
  const before_opening = hub.settings.HUB_PUBLIC_CATALOG ? await stepsBeforeOpening(hub, actor) : [];
  const ready = before_opening.every(({ status }) => status !== 'to_do');
  return { ready, first_steps: await firstSteps(hub), before_opening };
}
