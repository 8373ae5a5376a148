import type { PageQuery } from '@a2a-hub/contracts/common';
import type { Invoice, InvoiceLanguage, InvoiceListQuery, InvoiceSummary } from '@a2a-hub/contracts/invoices';
import type {
  ApiKey,
  ChangedApiKey,
  CreatedApiKey,
  KeyChange,
  KeyInput,
  KeyQuery,
  KeyRotation,
  NewApiKey,
} from '@a2a-hub/contracts/keys';
import type { SettlementQuery, SettlementWithReceipt } from '@a2a-hub/contracts/receipts';
import type { Refund, RefundInput, RefundQuery } from '@a2a-hub/contracts/refunds';
import type { ResolveDispute, Settlement } from '@a2a-hub/contracts/settlements';
import type { Totals, TotalsQuery } from '@a2a-hub/contracts/statements';
import type { SubscribeInput, Subscription, SubscriptionQuery } from '@a2a-hub/contracts/subscriptions';
import type { NewTenant, Tenant, TenantChange, TenantQuery } from '@a2a-hub/contracts/tenants';
import type { CreditInput, DebitInput, Wallet, WalletAdjustment, WalletQuery } from '@a2a-hub/contracts/wallets';
import type { CreatedWebhook, Webhook, CreateWebhook } from '@a2a-hub/contracts/webhooks';
import type { z } from 'zod';
import { API_PREFIX, type CallOptions, type Connection, path } from './connection.ts';
import { Pages } from './pages.ts';

abstract class Resource {
  protected readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  protected readText(route: string, query: object, options?: CallOptions): Promise<string> {
    // `Response.text` would drop the byte-order mark, which spreadsheets need.
    const read = async (reply: Response): Promise<string> => Buffer.from(await reply.arrayBuffer()).toString();
    return this.connection.exchange('GET', API_PREFIX + route, { ...options, query: { ...query } }, read);
  }
}

export class Wallets extends Resource {
  list(query?: z.input<typeof WalletQuery>, options?: CallOptions): Pages<Wallet> {
    return new Pages(this.connection, '/wallets', query, options);
  }

  /** What was spent and earned in a period: by agent, by key, or for the operator by tenant. */
  totals(query: Omit<z.input<typeof TotalsQuery>, 'format'> = {}, options?: CallOptions): Promise<Totals> {
    return this.connection.request('GET', '/statement/totals', { ...options, query });
  }
}

type InvoiceFilter = Omit<z.input<typeof InvoiceListQuery>, 'format'>;

/** Invoices, sellers' statements and credit notes. */
export class Invoices extends Resource {
  list(query?: InvoiceFilter, options?: CallOptions): Pages<InvoiceSummary> {
    return new Pages(this.connection, '/invoices', query, options);
  }

  csv(query?: InvoiceFilter, options?: CallOptions): Promise<string> {
    return this.readText('/invoices', { ...query, format: 'csv' }, options);
  }

  get(invoiceId: string, options?: CallOptions): Promise<Invoice> {
    return this.connection.request('GET', path`/invoices/${invoiceId}`, options);
  }

  /** A page to print. */
  html(
    invoiceId: string,
    { language, ...options }: CallOptions & { language?: InvoiceLanguage } = {},
  ): Promise<string> {
    return this.readText(path`/invoices/${invoiceId}`, { format: 'html', language }, options);
  }
}

type SettlementFilter = Omit<z.input<typeof SettlementQuery>, 'format'>;

export class Settlements extends Resource {
  list(query?: SettlementFilter, options?: CallOptions): Pages<Settlement> {
    return new Pages(this.connection, '/settlements', query, options);
  }

  csv(query?: SettlementFilter, options?: CallOptions): Promise<string> {
    return this.readText('/settlements', { ...query, format: 'csv' }, options);
  }

  get(settlementId: string, options?: CallOptions): Promise<SettlementWithReceipt> {
    return this.connection.request('GET', path`/settlements/${settlementId}`, options);
  }

  /** For the payee or the operator: returns all or part of a settled charge. */
  refund(settlementId: string, refund: z.input<typeof RefundInput>, options?: CallOptions): Promise<Refund> {
    return this.connection.request('POST', path`/settlements/${settlementId}/refunds`, { ...options, body: refund });
  }

  refunds(query?: z.input<typeof RefundQuery>, options?: CallOptions): Pages<Refund> {
    return new Pages(this.connection, '/refunds', query, options);
  }

  /** For the operator: ends a dispute. */
  resolve(settlementId: string, ruling: z.input<typeof ResolveDispute>, options?: CallOptions): Promise<Settlement> {
    return this.connection.request('POST', path`/settlements/${settlementId}/resolve`, { ...options, body: ruling });
  }
}

export class Subscriptions extends Resource {
  create(agentId: string, terms: z.input<typeof SubscribeInput> = {}, options?: CallOptions): Promise<Subscription> {
    return this.connection.request('POST', path`/agents/${agentId}/subscriptions`, { ...options, body: terms });
  }

  list(query?: z.input<typeof SubscriptionQuery>, options?: CallOptions): Pages<Subscription> {
    return new Pages(this.connection, '/subscriptions', query, options);
  }

  /** It runs to the end of its period, and does not renew. */
  cancel(subscriptionId: string, options?: CallOptions): Promise<Subscription> {
    return this.connection.request('POST', path`/subscriptions/${subscriptionId}/cancel`, options);
  }
}

export class Webhooks extends Resource {
  create(webhook: z.input<typeof CreateWebhook>, options?: CallOptions): Promise<CreatedWebhook> {
    return this.connection.request('POST', '/webhooks', { ...options, body: webhook });
  }

  list(query?: z.input<typeof PageQuery>, options?: CallOptions): Pages<Webhook> {
    return new Pages(this.connection, '/webhooks', query, options);
  }

  async delete(webhookId: string, options?: CallOptions): Promise<void> {
    await this.connection.request('DELETE', path`/webhooks/${webhookId}`, options);
  }
}

export class Keys extends Resource {
  create(key: z.input<typeof KeyInput>, options?: CallOptions): Promise<CreatedApiKey> {
    return this.connection.request('POST', '/keys', { ...options, body: key });
  }

  list(query?: z.input<typeof KeyQuery>, options?: CallOptions): Pages<ApiKey> {
    return new Pages(this.connection, '/keys', query, options);
  }

  update(keyId: string, change: z.input<typeof KeyChange>, options?: CallOptions): Promise<ChangedApiKey> {
    return this.connection.request('PATCH', path`/keys/${keyId}`, { ...options, body: change });
  }

  rotate(keyId: string, rotation: z.input<typeof KeyRotation> = {}, options?: CallOptions): Promise<NewApiKey> {
    return this.connection.request('POST', path`/keys/${keyId}/rotate`, { ...options, body: rotation });
  }

  revoke(keyId: string, options?: CallOptions): Promise<ApiKey> {
    return this.connection.request('DELETE', path`/keys/${keyId}`, options);
  }
}

export class Tenants extends Resource {
  create(name: string, options?: CallOptions): Promise<NewTenant> {
    return this.connection.request('POST', '/tenants', { ...options, body: { name } });
  }

  list(query?: z.input<typeof TenantQuery>, options?: CallOptions): Pages<Tenant> {
    return new Pages(this.connection, '/tenants', query, options);
  }

  get(tenantId: string, options?: CallOptions): Promise<Tenant> {
    return this.connection.request('GET', path`/tenants/${tenantId}`, options);
  }

  /** A tenant may change its own name and billing profile. Only the operator sets an allowance. */
  update(tenantId: string, change: z.input<typeof TenantChange>, options?: CallOptions): Promise<Tenant> {
    return this.connection.request('PATCH', path`/tenants/${tenantId}`, { ...options, body: change });
  }

  issueKey(tenantId: string, options?: CallOptions): Promise<NewApiKey> {
    return this.connection.request('POST', path`/tenants/${tenantId}/keys`, options);
  }

  credit(tenantId: string, credit: z.input<typeof CreditInput>, options?: CallOptions): Promise<WalletAdjustment> {
    return this.connection.request('POST', path`/tenants/${tenantId}/credits`, { ...options, body: credit });
  }

  debit(tenantId: string, debit: z.input<typeof DebitInput>, options?: CallOptions): Promise<WalletAdjustment> {
    return this.connection.request('POST', path`/tenants/${tenantId}/debits`, { ...options, body: debit });
  }
}
