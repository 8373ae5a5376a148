import { hash, randomBytes } from 'node:crypto';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

const digestOf = (text: string) => hash('sha256', text, 'base64url');

/** A P-256 key that signs AP2 mandates, as a trusted surface or as a shopping agent. */
export async function newSigner(kid: string) {
  const { privateKey, publicKey } = await generateKeyPair('ES256', { extractable: true });
  return {
    jwk: { ...(await exportJWK(publicKey)), kid },
    privateJwk: await exportJWK(privateKey),
    /** An SD-JWT whose one disclosure is the mandate. */
    async sign(mandate: object, typ = 'example+sd-jwt', claims = {}) {
      const disclosure = Buffer.from(JSON.stringify([randomBytes(16).toString('hex'), mandate])).toString('base64url');
      const payload = { ...claims, _sd_alg: 'sha-256', delegate_payload: [{ '...': digestOf(disclosure) }] };
      return `${await new SignJWT(payload).setProtectedHeader({ alg: 'ES256', kid, typ }).sign(privateKey)}~${disclosure}~`;
    },
  };
}
export type Signer = Awaited<ReturnType<typeof newSigner>>;

function closedMandates({ checkout_jwt, checkout_hash, payee, payment_amount, payment_instrument }: any, changes = {}) {
  return {
    checkout: { vct: 'mandate.checkout.1', checkout_jwt, checkout_hash },
    payment: {
      vct: 'mandate.payment.1',
      transaction_id: checkout_hash,
      payee,
      payment_amount,
      payment_instrument,
      ...changes,
    },
  };
}

/** The surface signs this one checkout itself. `changes` alter the payment mandate. */
export async function approve(surface: Signer, checkout: unknown, changes = {}) {
  const closed = closedMandates(checkout, changes);
  return { checkout: await surface.sign(closed.checkout), payment: await surface.sign(closed.payment) };
}

/** The surface lets an agent buy the skill `echo` within the constraints. Returns how that agent closes a checkout. */
export async function delegate(surface: Signer, constraints: object[], claims = {}) {
  const agent = await newSigner('agent');
  const cnf = { jwk: agent.jwk };
  const items = [{ id: 'task', acceptable_items: [{ id: 'echo', title: 'echo' }], quantity: 1 }];
  const openCheckout = await surface.sign({
    vct: 'mandate.checkout.open.1',
    cnf,
    constraints: [{ type: 'checkout.line_items', items }],
  });
  const reference = { type: 'payment.reference', conditional_transaction_id: digestOf(openCheckout) };
  const openPayment = await surface.sign({
    vct: 'mandate.payment.open.1',
    cnf,
    constraints: [...constraints, reference],
    ...claims,
  });
  return async (checkout: any) => {
    const binding = { iat: Math.floor(Date.now() / 1000), aud: checkout.aud, nonce: checkout.nonce };
    const chain = async (open: string, closed: object) =>
      `${open}~${await agent.sign(closed, 'kb+sd-jwt', { ...binding, sd_hash: digestOf(open) })}`;
    const closed = closedMandates(checkout);
    return { checkout: await chain(openCheckout, closed.checkout), payment: await chain(openPayment, closed.payment) };
  };
}
