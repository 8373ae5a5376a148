from __future__ import annotations

from typing_extensions import Unpack

from a2a_hub import models, params
from a2a_hub._http import API_PREFIX, path, split_options

from .connection import AsyncPages, AsyncResource


class AsyncWallets(AsyncResource):
    def list(self, **query: Unpack[params.ListWallets]) -> AsyncPages[models.Wallet]:
        return AsyncPages(self._connection, models.Wallet, "/wallets", query)


class AsyncSettlements(AsyncResource):
    def list(self, **query: Unpack[params.ListSettlements]) -> AsyncPages[models.Settlement]:
        return AsyncPages(self._connection, models.Settlement, "/settlements", query)

    async def csv(self, **query: Unpack[params.ListSettlements]) -> str:
        """It begins with a byte-order mark, which spreadsheets need."""
        fields, options = split_options({**query, "format": "csv"})
        return (await self._connection.exchange("GET", f"{API_PREFIX}/settlements", query=fields, **options)).text

    async def get(self, settlement_id: str, **options: Unpack[params.CallOptions]) -> models.SettlementWithReceipt:
        return await self._call(models.SettlementWithReceipt, "GET", path("/settlements/{}", settlement_id), options)

    async def refund(self, settlement_id: str, **refund: Unpack[params.CreateRefund]) -> models.Refund:
        """For the payee or the operator: returns all or part of a settled charge."""
        return await self._call(models.Refund, "POST", path("/settlements/{}/refunds", settlement_id), refund)

    def refunds(self, **query: Unpack[params.ListRefunds]) -> AsyncPages[models.Refund]:
        return AsyncPages(self._connection, models.Refund, "/refunds", query)

    async def resolve(self, settlement_id: str, **ruling: Unpack[params.ResolveDispute]) -> models.Settlement:
        """For the operator: ends a dispute."""
        return await self._call(models.Settlement, "POST", path("/settlements/{}/resolve", settlement_id), ruling)


class AsyncSubscriptions(AsyncResource):
    async def create(self, agent_id: str, **terms: Unpack[params.CreateSubscription]) -> models.Subscription:
        return await self._call(models.Subscription, "POST", path("/agents/{}/subscriptions", agent_id), terms)

    def list(self, **query: Unpack[params.ListSubscriptions]) -> AsyncPages[models.Subscription]:
        return AsyncPages(self._connection, models.Subscription, "/subscriptions", query)

    async def cancel(self, subscription_id: str, **options: Unpack[params.CallOptions]) -> models.Subscription:
        """It runs to the end of its period, and does not renew."""
        return await self._call(models.Subscription, "POST", path("/subscriptions/{}/cancel", subscription_id), options)


class AsyncWebhooks(AsyncResource):
    async def create(self, **webhook: Unpack[params.CreateWebhook]) -> models.CreatedWebhook:
        return await self._call(models.CreatedWebhook, "POST", "/webhooks", webhook)

    def list(self, **query: Unpack[params.ListWebhooks]) -> AsyncPages[models.Webhook]:
        return AsyncPages(self._connection, models.Webhook, "/webhooks", query)

    async def delete(self, webhook_id: str, **options: Unpack[params.CallOptions]) -> None:
        await self._connection.request("DELETE", path("/webhooks/{}", webhook_id), **options)


class AsyncKeys(AsyncResource):
    async def create(self, **key: Unpack[params.CreateKey]) -> models.CreatedApiKey:
        return await self._call(models.CreatedApiKey, "POST", "/keys", key)

    def list(self, **query: Unpack[params.ListKeys]) -> AsyncPages[models.ApiKey]:
        return AsyncPages(self._connection, models.ApiKey, "/keys", query)

    async def update(self, key_id: str, **change: Unpack[params.UpdateKey]) -> models.ChangedApiKey:
        return await self._call(models.ChangedApiKey, "PATCH", path("/keys/{}", key_id), change)

    async def rotate(self, key_id: str, **rotation: Unpack[params.RotateKey]) -> models.NewApiKey:
        return await self._call(models.NewApiKey, "POST", path("/keys/{}/rotate", key_id), rotation)

    async def revoke(self, key_id: str, **options: Unpack[params.CallOptions]) -> models.ApiKey:
        return await self._call(models.ApiKey, "DELETE", path("/keys/{}", key_id), options)


class AsyncTenants(AsyncResource):
    """For the operator."""

    async def create(self, name: str, **options: Unpack[params.CallOptions]) -> models.NewTenant:
        return await self._call(models.NewTenant, "POST", "/tenants", {"name": name, **options})

    def list(self, **query: Unpack[params.ListTenants]) -> AsyncPages[models.Tenant]:
        return AsyncPages(self._connection, models.Tenant, "/tenants", query)

    async def issue_key(self, tenant_id: str, **options: Unpack[params.CallOptions]) -> models.NewApiKey:
        return await self._call(models.NewApiKey, "POST", path("/tenants/{}/keys", tenant_id), options)

    async def credit(self, tenant_id: str, **credit: Unpack[params.CreditTenant]) -> models.WalletAdjustment:
        return await self._call(models.WalletAdjustment, "POST", path("/tenants/{}/credits", tenant_id), credit)

    async def debit(self, tenant_id: str, **debit: Unpack[params.DebitTenant]) -> models.WalletAdjustment:
        return await self._call(models.WalletAdjustment, "POST", path("/tenants/{}/debits", tenant_id), debit)
