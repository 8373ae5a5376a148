import { type JWTPayload, SignJWT } from 'jose';
import type { Hub } from '../platform/hub.ts';
import { currentSigningKey, SIGNING_ALGORITHM } from '../platform/signing-keys.ts';

/** Signs a quote or a receipt, which anyone can verify against the hub's published keys. `typ` keeps them apart. */
export async function signStatement(hub: Hub, typ: string, claims: JWTPayload): Promise<string> {
  const { kid, privateKey } = await currentSigningKey(hub, 'receipt');
  return new SignJWT(claims)
    .setProtectedHeader({ alg: SIGNING_ALGORITHM, kid, typ })
    .setIssuer(hub.settings.HUB_PUBLIC_URL)
    .setIssuedAt(hub.clock.now())
    .sign(privateKey);
}
