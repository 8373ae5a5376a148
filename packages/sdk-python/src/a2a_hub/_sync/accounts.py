# Generated from _async/accounts.py by `npm run generate:python`. Do not edit.
from __future__ import annotations

from typing_extensions import Unpack

from a2a_hub import models, params
from a2a_hub._http import API_PREFIX, path, split_options

from .connection import Pages, Resource


class Wallets(Resource):
    def list(self, **query: Unpack[params.ListWallets]) -> Pages[models.Wallet]:
        return Pages(self._connection, models.Wallet, "/wallets", query)


class Settlements(Resource):
    def list(self, **query: Unpack[params.ListSettlements]) -> Pages[models.Settlement]:
        return Pages(self._connection, models.Settlement, "/settlements", query)

    def csv(self, **query: Unpack[params.ListSettlements]) -> str:
        """It begins with a byte-order mark, which spreadsheets need."""
        fields, options = split_options({**query, "format": "csv"})
        return (self._connection.exchange("GET", f"{API_PREFIX}/settlements", query=fields, **options)).text

    def get(self, settlement_id: str, **options: Unpack[params.CallOptions]) -> models.SettlementWithReceipt:
        return self._call(models.SettlementWithReceipt, "GET", path("/settlements/{}", settlement_id), options)

    def refund(self, settlement_id: str, **refund: Unpack[params.CreateRefund]) -> models.Refund:
        """For the payee or the operator: returns all or part of a settled charge."""
        return self._call(models.Refund, "POST", path("/settlements/{}/refunds", settlement_id), refund)

    def refunds(self, **query: Unpack[params.ListRefunds]) -> Pages[models.Refund]:
        return Pages(self._connection, models.Refund, "/refunds", query)

    def resolve(self, settlement_id: str, **ruling: Unpack[params.ResolveDispute]) -> models.Settlement:
        """For the operator: ends a dispute."""
        return self._call(models.Settlement, "POST", path("/settlements/{}/resolve", settlement_id), ruling)


class Subscriptions(Resource):
    def create(self, agent_id: str, **terms: Unpack[params.CreateSubscription]) -> models.Subscription:
        return self._call(models.Subscription, "POST", path("/agents/{}/subscriptions", agent_id), terms)

    def list(self, **query: Unpack[params.ListSubscriptions]) -> Pages[models.Subscription]:
        return Pages(self._connection, models.Subscription, "/subscriptions", query)

    def cancel(self, subscription_id: str, **options: Unpack[params.CallOptions]) -> models.Subscription:
        """It runs to the end of its period, and does not renew."""
        return self._call(models.Subscription, "POST", path("/subscriptions/{}/cancel", subscription_id), options)


class Webhooks(Resource):
    def create(self, **webhook: Unpack[params.CreateWebhook]) -> models.CreatedWebhook:
        return self._call(models.CreatedWebhook, "POST", "/webhooks", webhook)

    def list(self, **query: Unpack[params.ListWebhooks]) -> Pages[models.Webhook]:
        return Pages(self._connection, models.Webhook, "/webhooks", query)

    def delete(self, webhook_id: str, **options: Unpack[params.CallOptions]) -> None:
        self._connection.request("DELETE", path("/webhooks/{}", webhook_id), **options)


class Keys(Resource):
    def create(self, **key: Unpack[params.CreateKey]) -> models.CreatedApiKey:
        return self._call(models.CreatedApiKey, "POST", "/keys", key)

    def list(self, **query: Unpack[params.ListKeys]) -> Pages[models.ApiKey]:
        return Pages(self._connection, models.ApiKey, "/keys", query)

    def update(self, key_id: str, **change: Unpack[params.UpdateKey]) -> models.ChangedApiKey:
        return self._call(models.ChangedApiKey, "PATCH", path("/keys/{}", key_id), change)

    def rotate(self, key_id: str, **rotation: Unpack[params.RotateKey]) -> models.NewApiKey:
        return self._call(models.NewApiKey, "POST", path("/keys/{}/rotate", key_id), rotation)

    def revoke(self, key_id: str, **options: Unpack[params.CallOptions]) -> models.ApiKey:
        return self._call(models.ApiKey, "DELETE", path("/keys/{}", key_id), options)


class Tenants(Resource):
    """For the operator."""

    def create(self, name: str, **options: Unpack[params.CallOptions]) -> models.NewTenant:
        return self._call(models.NewTenant, "POST", "/tenants", {"name": name, **options})

    def list(self, **query: Unpack[params.ListTenants]) -> Pages[models.Tenant]:
        return Pages(self._connection, models.Tenant, "/tenants", query)

    def issue_key(self, tenant_id: str, **options: Unpack[params.CallOptions]) -> models.NewApiKey:
        return self._call(models.NewApiKey, "POST", path("/tenants/{}/keys", tenant_id), options)

    def credit(self, tenant_id: str, **credit: Unpack[params.CreditTenant]) -> models.WalletAdjustment:
        return self._call(models.WalletAdjustment, "POST", path("/tenants/{}/credits", tenant_id), credit)

    def debit(self, tenant_id: str, **debit: Unpack[params.DebitTenant]) -> models.WalletAdjustment:
        return self._call(models.WalletAdjustment, "POST", path("/tenants/{}/debits", tenant_id), debit)
