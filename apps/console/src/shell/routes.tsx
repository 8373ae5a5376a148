import type { ComponentType } from 'react';
import { createBrowserRouter, type RouteObject } from 'react-router';
import { loadWordings } from '../language/reasons.ts';
import Marketplace from '../screens/marketplace/Marketplace.tsx';
import { Crashed, Gate, NotFound } from './Gate.tsx';
import { Shell } from './Shell.tsx';

/** A screen that is no part of the first page's script. */
function screen(path: string, load: () => Promise<{ default: ComponentType }>): RouteObject {
  return { path, lazy: async () => ({ Component: (await Promise.all([load(), loadWordings()]))[0].default }) };
}

const screens: RouteObject[] = [
  screen('/sign-in', () => import('../screens/sign-in/SignIn.tsx')),
  screen('/sign-in/link', () => import('../screens/sign-in/MailedLink.tsx')),
  screen('/mail', () => import('../screens/mail/Choices.tsx')),
  screen('/mail/confirm', () => import('../screens/mail/Confirm.tsx')),
  screen('/join', () => import('../screens/sign-in/Join.tsx')),
  screen('/connect', () => import('../screens/sign-in/Connect.tsx')),
  screen('/account', () => import('../screens/sign-in/Account.tsx')),
  screen('/welcome', () => import('../screens/sign-in/Welcome.tsx')),
  {
    element: <Gate admits="catalog" />,
    children: [
      { path: '/', Component: Marketplace },
      screen('/agents/:id', () => import('../screens/agent/Agent.tsx')),
    ],
  },
  {
    element: <Gate admits="signed_in" />,
    children: [
      screen('/attention', () => import('../screens/mail/Attention.tsx')),
      screen('/webhooks', () => import('../screens/webhooks/Webhooks.tsx')),
      screen('/webhooks/:id', () => import('../screens/webhooks/Webhook.tsx')),
      screen('/tasks', () => import('../screens/tasks/Tasks.tsx')),
      screen('/incoming', () => import('../screens/tasks/Incoming.tsx')),
      screen('/tasks/:id', () => import('../screens/task/Task.tsx')),
      screen('/projects/:id', () => import('../screens/projects/Project.tsx')),
      screen('/settlements', () => import('../screens/settlements/Settlements.tsx')),
      screen('/settlements/:id', () => import('../screens/settlements/Settlement.tsx')),
      screen('/invoices', () => import('../screens/invoices/Invoices.tsx')),
      screen('/disputes', () => import('../screens/disputes/Disputes.tsx')),
      screen('/listings', () => import('../screens/listings/Listings.tsx')),
      screen('/listings/:id', () => import('../screens/listing/Listing.tsx')),
      screen('/reviews', () => import('../screens/reviews/Reviews.tsx')),
      screen('/audit-trail', () => import('../screens/audit-trail/AuditTrail.tsx')),
    ],
  },
  {
    element: <Gate admits="tenant" />,
    children: [
      screen('/publish', () => import('../screens/publish/Publish.tsx')),
      screen('/projects', () => import('../screens/projects/Projects.tsx')),
      screen('/approvals', () => import('../screens/approvals/Approvals.tsx')),
      screen('/wallet', () => import('../screens/wallet/Wallet.tsx')),
      screen('/earnings', () => import('../screens/earnings/Earnings.tsx')),
      screen('/subscriptions', () => import('../screens/subscriptions/Subscriptions.tsx')),
      screen('/files', () => import('../screens/files/Files.tsx')),
      screen('/keys', () => import('../screens/keys/Keys.tsx')),
      screen('/team', () => import('../screens/team/Team.tsx')),
    ],
  },
  {
    element: <Gate admits="operator" />,
    children: [
      screen('/overview', () => import('../screens/overview/Overview.tsx')),
      screen('/opening', () => import('../screens/opening/Opening.tsx')),
      screen('/moderation', () => import('../screens/moderation/Moderation.tsx')),
      screen('/reputation', () => import('../screens/reputation/Reputations.tsx')),
      screen('/tenants', () => import('../screens/tenants/Tenants.tsx')),
      screen('/tenants/:id', () => import('../screens/tenants/Tenant.tsx')),
      screen('/queues', () => import('../screens/queues/Queues.tsx')),
      screen('/books', () => import('../screens/books/Books.tsx')),
    ],
  },
  { path: '*', Component: NotFound },
];

export const router: ReturnType<typeof createBrowserRouter> = createBrowserRouter([
  { Component: Shell, HydrateFallback: () => null, children: [{ ErrorBoundary: Crashed, children: screens }] },
]);
