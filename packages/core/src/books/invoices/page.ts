/** A document as a page to print. It has no script, and loads nothing. */
import { createHash } from 'node:crypto';
import { AMOUNT_DECIMALS } from '@a2a-hub/contracts/decimal';
import type { Invoice, InvoiceLanguage, InvoiceParty } from '@a2a-hub/contracts/invoices';
import { WORDS, type Words } from './words.ts';

const STYLE = `
  @page { margin: 18mm }
  body { max-width: 58rem; margin: 2rem auto; padding: 0 1rem; color: #111; background: #fff; font: 14px/1.5 system-ui, sans-serif }
  h1 { font-size: 1.7rem } h2 { margin: 0; font-size: 1rem } h2, dt, small, footer { color: #555 }
  dl { display: grid; grid-template-columns: auto auto; gap: 0.2rem 2rem; width: fit-content; break-inside: avoid } dd { margin: 0 }
  .parties { display: grid; grid-template-columns: 1fr 1fr; gap: 2rem; margin: 2rem 0 }
  .text { white-space: pre-line; overflow-wrap: anywhere } small { display: block }
  table { width: 100%; border-collapse: collapse } tr { break-inside: avoid }
  th, td { padding: 0.4rem 0.5rem; border-bottom: 1px solid #ccc; text-align: left; vertical-align: top }
  tr > :nth-child(n + 3), .sums dd { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
  .sums { margin: 1.5rem 0.5rem 2rem auto } .sums > :nth-child(-n + 2) { color: inherit; font-weight: 700 }
  @media print { body { margin: 0; padding: 0; font-size: 10pt } }`;

export const INVOICE_PAGE_POLICY: string = `default-src 'none'; style-src 'sha256-${createHash('sha256').update(STYLE).digest('base64')}'; frame-ancestors 'none'; sandbox allow-same-origin allow-modals`;

interface Markup {
  markup: string;
}
type Child = Markup | string | null | false;
type Fact = [label: string, value: string | null | undefined | false];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** A string is always text. Only `opening`, which is never a user's, can hold attributes. */
function element(opening: string, ...children: Child[]): Markup {
  const written = (child: Markup | string): string =>
    typeof child === 'string' ? child.replace(/[&<>]/g, (mark) => ENTITIES[mark]!) : child.markup;
  return {
    markup: `<${opening}>${children.map((child) => (child ? written(child) : '')).join('')}</${opening.split(' ')[0]}>`,
  };
}

function facts(opening: string, given: Fact[]): Markup {
  return element(
    opening,
    ...given.flatMap(([label, value]) => (value ? [element('dt', label), element('dd', value)] : [])),
  );
}

interface Wording {
  words: Words;
  money: (amount: string) => string;
  countries: Intl.DisplayNames;
}

function named(party: InvoiceParty, { words, countries }: Wording): Child[] {
  const { name, legal_name, address, country, tax_id } = party;
  const details = [
    legal_name && legal_name !== name && name,
    address,
    country && countries.of(country),
    tax_id && `${words.taxId} ${tax_id}`,
  ];
  return [legal_name ?? name, element('small', details.filter(Boolean).join('\n'))];
}

function linesTable({ role, lines }: Invoice, wording: Wording): Markup {
  const { words, money } = wording;
  const hasRefunds = lines.some((line) => Number(line.refunded) !== 0);
  const columns = [
    ...(hasRefunds ? (['charged', 'refunded'] as const) : []),
    'amount',
    ...(role === 'executor' ? (['fee'] as const) : []),
  ] as const;
  const headings = [
    words.item,
    role === 'executor' ? words.customer : words.seller,
    words.settlements,
    ...columns.map((column) => words[column]),
  ];
  const rows = lines.map((line) =>
    element(
      'tr',
      element('td class="text"', line.type === 'agent' ? line.agent_name : words[line.type]),
      element('td class="text"', ...(line.counterparty ? named(line.counterparty, wording) : [])),
      element('td', line.settlements !== 0 && String(line.settlements)),
      ...columns.map((column) => element('td', money(line[column]))),
    ),
  );
  return element(
    'table',
    element('thead', element('tr', ...headings.map((text) => element('th', text)))),
    element('tbody', ...rows),
  );
}

function sumsOf({ role, total, fee, earned, promotional, taxes }: Invoice, { words, money }: Wording): Fact[] {
  const isSellers = role === 'executor';
  const taxFacts = taxes.flatMap(({ name, rate, amount, net }): Fact[] => [
    [
      `${name === WORDS.en.tax ? words.tax : name} ${rate}% (${isSellers ? words.taxInFee : words.taxInTotal})`,
      money(amount),
    ],
    [isSellers ? words.netFee : words.net, money(net)],
  ]);
  return [
    [words.total, money(total)],
    [isSellers ? words.fee : words.feeIncluded, money(fee)],
    ...taxFacts,
    [words.earned, earned && money(earned)],
    [words.promotional, Number(promotional) !== 0 && money(promotional)],
  ];
}

export function invoicePage(invoice: Invoice, language: InvoiceLanguage): string {
  const { kind, number, month, currency, issued_at, corrects, refund_id, settlement_id } = invoice;
  const words = WORDS[language];
  const format = new Intl.NumberFormat(language, {
    style: 'currency',
    currency,
    maximumFractionDigits: AMOUNT_DECIMALS,
  });
  const wording: Wording = {
    words,
    money: (amount) => format.format(amount as Intl.StringNumericLiteral),
    countries: new Intl.DisplayNames(language, { type: 'region' }),
  };
  const party = (label: string, who: InvoiceParty): Markup =>
    element('section class="text"', element('h2', label), ...named(who, wording));
  const title = `${words[kind]} ${number}`;
  const main = element(
    'main',
    element('h1', title),
    facts('dl', [
      [words.month, month],
      [words.issued, issued_at.slice(0, 10)],
      [words.currency, currency],
      [refund_id ? words.corrects : words.cancels, corrects?.number],
      [words.settlement, settlement_id],
    ]),
    element('div class="parties"', party(words.from, invoice.issuer), party(words.to, invoice.recipient)),
    linesTable(invoice, wording),
    facts('dl class="sums"', sumsOf(invoice, wording)),
  );
  const meta = { markup: '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">' };
  const head = element('head', meta, element('title', title), element('style', { markup: STYLE }));
  const body = element('body', main, element('footer', words.settled));
  return `<!doctype html>${element(`html lang="${language}"`, head, body).markup}`;
}
