import type { Route } from '../http/route.ts';
import { routes as invoices } from './billing/invoices.ts';
import { routes as mandateKeys } from './billing/mandate-keys.ts';
import { routes as payments } from './billing/payments.ts';
import { routes as statements } from './billing/statements.ts';
import { routes as subscriptions } from './billing/subscriptions.ts';

export const routes: Route[] = [...subscriptions, ...mandateKeys, ...payments, ...statements, ...invoices];
