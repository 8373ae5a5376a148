import { AmountInput, Currency } from '@a2a-hub/contracts/money';
import type { X402Asset, X402Terms } from '@a2a-hub/contracts/x402';
import { z } from 'zod';

const ADDRESS_ADVICE = 'Use an address of 0x and 40 hex digits.';
const ASSET_ADVICE = 'Give each as currency:address:decimals:name:version, such as USD:0x8335…2913:6:USD Coin:2.';

export const EvmAddress = z.string().regex(/^0x[\da-f]{40}$/i, ADDRESS_ADVICE);

const usdc = (address: string, name = 'USD Coin'): X402Asset[] => [
  { currency: 'USD', address, decimals: 6, name, version: '2' },
];

/** The x402 packages' own defaults. Their table comes only with an Ethereum library of 80 MB, so a test compares the two. */
export const USUAL_ASSETS: Record<string, X402Asset[]> = {
  'eip155:1': usdc('0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48'),
  'eip155:137': usdc('0x3c499c542cEF5E3811e1192ce70d8cC03d5c3359'),
  'eip155:8453': usdc('0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913'),
  'eip155:42161': usdc('0xaf88d065e77c8cC2239327C5EDb3A432268e5831'),
  'eip155:43114': usdc('0xB97EF9Ef8734C71904D8002F8b6Bc66Dd9c48a6E'),
  'eip155:84532': usdc('0x036CbD53842c5426634e7929541eC2318f3dCF7e', 'USDC'),
  'eip155:421614': usdc('0x75faf114eafb1BDbe2F0316DF893fd58CE46AA4d'),
};

const DeclaredAsset = z
  .tuple([Currency, EvmAddress, z.string().regex(/^[12]?\d$/), z.string().min(1), z.string().min(1)])
  .transform(([currency, address, decimals, name, version]) => ({
    currency,
    address,
    decimals: Number(decimals),
    name,
    version,
  }));

const Assets = z.string().transform((given, context): X402Asset[] => {
  const entries = given.split(/[,;\n]/).filter((entry) => entry.trim());
  const assets = entries.flatMap(
    (entry) => DeclaredAsset.safeParse(entry.split(':').map((field) => field.trim())).data ?? [],
  );
  if (assets.length === 0 || assets.length < entries.length) context.addIssue(ASSET_ADVICE);
  else if (new Set(assets.map(({ address }) => address.toLowerCase())).size < assets.length) {
    context.addIssue('Name each token once, since it counts as one currency.');
  }
  return assets;
});

const serviceUrl = z
  .url({ protocol: /^https?$/ })
  .refine((url) => !URL.parse(url)?.username, 'Leave the user and the password out.');

export const X402Environment = z.object({
  HUB_X402_FACILITATOR_URL: serviceUrl.optional(),
  HUB_X402_FACILITATOR_KEY: z.string().optional(),
  HUB_X402_NETWORK: z
    .templateLiteral(
      ['eip155:', z.int().positive()],
      'Name an EVM network by its CAIP-2 id, such as eip155:8453 for Base.',
    )
    .optional(),
  HUB_X402_PAY_TO: EvmAddress.optional(),
  HUB_X402_ASSETS: Assets.optional(),
  HUB_X402_RPC_URL: serviceUrl.optional(),
  HUB_X402_UNPROVEN_LIMIT: AmountInput.default(10_000_000n),
});
type X402Environment = z.output<typeof X402Environment>;

/** What can be paid, and to whom. Null while x402 is off. */
export function x402Terms(settings: X402Environment): X402Terms | null {
  const { HUB_X402_NETWORK: network, HUB_X402_PAY_TO: payTo, HUB_X402_ASSETS: declared } = settings;
  if (!network || !payTo) return null;
  return { version: 2, network, pay_to: payTo, assets: declared ?? USUAL_ASSETS[network] ?? [] };
}

export function x402Problems(settings: X402Environment): string[] {
  if (x402Terms(settings)?.assets.length !== 0) return [];
  return [`HUB_X402_ASSETS: Set it, since the hub knows no token on ${settings.HUB_X402_NETWORK}. ${ASSET_ADVICE}`];
}
