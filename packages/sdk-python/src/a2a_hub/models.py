# Generated from the OpenAPI document by `npm run generate:python`. Do not edit.

from __future__ import annotations

from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from a2a_hub._model import Model


class AccessToken(Model):
    access_token: str
    token_type: Literal["Bearer"] | str
    expires_in: int
    scope: str
    refresh_token: str | None = None
    """For an app that signed in. It works once."""


class AgentAuth(Model):
    header: str | None = None
    header_names: list[str] | None = None
    """The names in `auth.headers`."""
    token_url: str | None = None
    client_id: str | None = None
    scope: str | None = None
    audience: str | None = None
    resource: str | None = None
    type: str


class AgentHabits(Model):
    """What calling an A2A agent has shown, and its card does not say."""

    protocol_version: Literal["1.0", "0.3"] | str | None = None
    """The version that it speaks, which its card does not name."""
    stream_unusable: bool | None = None
    """Its stream cannot be read, so it gets the plain send."""
    polling_unusable: bool | None = None
    """Its tasks cannot be read back reliably, so each send waits."""
    own_context_ids: bool | None = None
    """It takes no context id but one that it made."""


class AgentHealth(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    uptime: float | None = None
    """The share of the last 30 days in which it was reachable, from 0 to 1."""
    success_rate: float | None = None
    latency_ms: float | None = None
    last_worked_at: datetime | None = None
    """When it last completed a real task or its test task."""
    checked_at: datetime | None = None


class AgentSkill(Model):
    """A skill in A2A's form."""

    id: str
    name: str
    description: str
    tags: list[str]
    examples: list[str]
    input_modes: list[str] | None = Field(default=None, alias="inputModes")
    output_modes: list[str] | None = Field(default=None, alias="outputModes")


class AgentSuspended(Model):
    agent: bool
    tenant: bool


class AgentTestTask(Model):
    type: str | None = None
    input: Any | None = None
    expect: str | None = None


class ApiKeyClient(Model):
    client_id: str
    returns_to: str
    """The host that the sign-in returned to."""


class ApiKeyLimits(Model):
    currency: str
    per_task: str | None = None
    per_day: str | None = None
    per_month: str | None = None
    approve_above: str | None = None
    allowed_agents: list[str] | None = None
    allowed_skills: list[str] | None = None


class Approval(Model):
    status: Literal["pending", "approved", "declined", "expired", "canceled"] | str
    """The last two say that the deadline passed, or the task moved on, before anyone decided."""
    amount: str
    """The most that may be spent once it is approved."""
    currency: str
    rows: int | None = None
    """For a batch: how many rows the amount is for."""


class AuditRecord(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    audit_id: str
    tenant_id: str | None = None
    actor: str
    """Who made the change, as `<kind>:<id>`. The other party of a dispute is `tenant:<id>`."""
    actor_name: str | None = None
    """Of a person or a key, unless it is another tenant's."""
    action: str
    subject_id: str
    subject_name: str | None = None
    """Of a person, a key, a tenant or an agent."""
    details: dict[str, Any]
    created_at: datetime
    """RFC 3339, in UTC."""


class BalanceSheet(Model):
    currency: str
    cash: str
    """Money taken in, less money paid out. Equals `owed` plus `fees` less `debts`."""
    x402_top_ups: str
    """The part of the money taken in that came by x402. It is in the operator's token wallet, not at Stripe."""
    owed: str
    """The cash that belongs to tenants: the next four figures."""
    paid_in: str
    """A decimal amount."""
    earned: str
    """A decimal amount."""
    held: str
    """Without the promotional part of holds."""
    payouts_pending: str
    """A decimal amount."""
    fees: str
    """Fees that were paid in cash."""
    stripe_fees: str
    """What Stripe has charged the operator. `cash` is before these."""
    margin: str
    """`fees` less `stripe_fees`: what the operator really keeps. It can be negative."""
    debts: str
    """What tenants owe the hub."""
    promotional: str
    """Gifts that are still in wallets or holds. They are not cash."""
    promotional_fees: str
    """Fees that were paid with gifts."""
    total_fees: str
    """`fees` and `promotional_fees` together, as the volume counts them."""


class BatchApproval(Model):
    status: Literal["pending", "approved", "declined", "expired", "canceled"] | str
    """The last two say that the deadline passed, or the task moved on, before anyone decided."""
    amount: str
    """The most that may be spent once it is approved."""
    currency: str
    rows: int | None = None
    """For a batch: how many rows the amount is for."""
    task_id: str
    """The task that carries it."""


class BatchResultCheck(Model):
    status: Literal["pending", "passed", "failed", "unavailable", "skipped"] | str
    """`unavailable` could not be made. `skipped` means that the task ended before a verdict."""
    reason: str | None = None
    """Under a guarantee, only the executor learns why a try failed."""
    tries: int
    """The deliveries that were put to the check."""
    cost: str | None = None
    """What the judge has charged for its answers. Not shown to the executor."""


class BillingEarning(Model):
    currency: str
    withdrawable: str
    """What a payout can take now. Through Stripe, that is whole cents or their like."""
    remainder: str | None = None
    """Ready, but less than Stripe's smallest step. Left out when there is none."""
    waiting: str
    """Earned too recently to be withdrawn."""


class BillingProfile(Model):
    legal_name: str
    address: str | None = None
    country: str | None = None
    tax_id: str | None = None


class Cancellation(Model):
    """What canceling a task would cost at this moment."""

    task_id: str
    amount: str
    """What would await acceptance, to be paid unless it is disputed. 0 is a full refund."""
    refund: str
    """What would return to the wallet at once."""
    currency: str


class CatalogEntry(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    identifier: str
    display_name: str = Field(..., alias="displayName")
    type: str
    url: str
    description: str | None = None
    capabilities: list[str] | None = None
    tags: list[str] | None = None
    representative_queries: list[str] | None = Field(default=None, alias="representativeQueries")
    updated_at: datetime | None = Field(default=None, alias="updatedAt")
    """RFC 3339, in UTC."""
    metadata: dict[str, str | float | None] | None = None


class CatalogHost(Model):
    display_name: str = Field(..., alias="displayName")
    documentation_url: str = Field(..., alias="documentationUrl")


class CheckoutPayee(Model):
    id: str
    name: str


class CheckoutPaymentAmount(Model):
    amount: int
    """ISO 4217 minor units, rounded up."""
    currency: str


class CheckoutPaymentInstrument(Model):
    id: str
    """The wallet that pays."""
    type: str


class ClaimCallback(Model):
    url: str
    """The task's `/complete`."""
    token: str
    """The credential for this task, until it passes to another agent or copy."""


class ClaimMaxUsage(Model):
    tokens: int | None = None
    units: int | None = None


class ClaimRedo(Model):
    number: int
    """Counts from 1."""
    reason: str


class ConsentAnswer(Model):
    redirect_url: str
    """Where to send the browser."""


class DiscoveryPageFacetsSkill(Model):
    value: str
    count: int


class DisputeGroupSample(Model):
    task_id: str
    reason: str


class DisputeResolution(Model):
    by: Literal["operator", "concession", "withdrawal", "timeout"] | str
    executor_share: str
    """From 0 to 1."""
    note: str | None = None


class DisputeStatement(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    party: Literal["requester", "executor"] | str
    message: str
    created_at: datetime
    """RFC 3339, in UTC."""


class Erasure(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    tenant_id: str
    status: Literal["pending", "done"] | str
    tasks_left: int
    """A task is erased once it is settled and its webhooks are delivered or given up."""
    requested_at: datetime
    """What the tenant makes after this is not erased."""


class File(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    file_id: str
    filename: str
    media_type: str
    size: int
    """In bytes."""
    sha256: str
    """Of its bytes, in hex."""
    url: str
    """Gives the bytes to a caller with a credential, and attaches the file in a part."""
    created_at: datetime
    """RFC 3339, in UTC."""
    expires_at: datetime | None = None
    """When it is removed, unless it is attached to a task by then."""


class GroupProgress(Model):
    changed: int
    remaining: int
    """A call works for about 20 seconds. While this is above 0, make the same call again."""


class Guarantee(Model):
    schema_: bool = Field(..., alias="schema")
    judges: list[str]


class HubCardAuthCredentials(Model):
    token_url: str


class HubInfoProvider(Model):
    provider: Literal["oidc", "github"] | str
    name: str
    """For the button."""
    url: str
    """Send the browser here. `?next=/path` is where it returns."""


class HubInfoTopUp(Model):
    minimum: str
    """A decimal amount."""
    fee_bps: int
    fee_fixed: str
    """A decimal amount."""


class Invitation(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    invitation_id: str
    tenant_id: str
    role: Literal["owner", "member", "viewer"] | str
    email: str | None = None
    created_by: str | None = None
    """As `<kind>:<id>`. The invitation ends when they can invite no more."""
    created_at: datetime
    """RFC 3339, in UTC."""
    expires_at: datetime
    """RFC 3339, in UTC."""


class InvitationPreview(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    tenant_id: str
    tenant_name: str
    role: Literal["owner", "member", "viewer"] | str
    addressed: bool
    """Whether only a person with a certain address can accept."""
    expires_at: datetime
    """RFC 3339, in UTC."""


class InvoiceParty(Model):
    """A party, as it was when the document was issued."""

    tenant_id: str | None = None
    """Null for the hub's operator."""
    name: str
    legal_name: str | None = None
    """This and the next three are null without a billing profile."""
    address: str | None = None
    country: str | None = None
    tax_id: str | None = None


class InvoiceSummaryCorrects(Model):
    invoice_id: str
    number: str


class KeySetKey(Model):
    kty: Literal["EC"] | str
    crv: Literal["P-256"] | str
    x: str
    y: str
    kid: str
    """Begins with the purpose of the key: `token_`, `card_`, `receipt_` or `caller_`."""
    alg: Literal["ES256"] | str
    use: Literal["sig"] | str


class ListingReview(Model):
    """Where a public listing stands in the operator's review."""

    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    status: Literal["pending", "approved", "rejected"] | str
    reason: str | None = None
    """Why the operator rejected it."""
    digest: str
    """Changes with the name, the description and the address."""
    changed_at: datetime
    """When it began to wait, or was decided."""


class MailChoices(Model):
    language: Literal["en", "zh-CN"] | str | None = None
    """Null until it is known."""
    muted: list[
        Literal[
            "dispute_ending",
            "dispute",
            "approval",
            "offer",
            "payout_failed",
            "low_balance",
            "subscription_lapsing",
            "agent_down",
            "listing_review",
            "report",
            "invitation",
        ]
        | str
    ]
    """The kinds that are not mailed. `GET /attention` still has them."""


class MandateKeyJwk(Model):
    kty: Literal["EC"] | str
    crv: Literal["P-256"] | str
    x: str
    y: str
    kid: str


class MandateRecord(Model):
    """The exact tokens that authorised a task."""

    mandate_id: str
    """The same for every task that one open mandate paid for."""
    mode: Literal["direct", "delegated"] | str
    payment: str
    checkout: str
    checkout_jwt: str
    checkout_receipt: str
    """The AP2 Checkout Receipt, a JWT."""


class MatchWord(Model):
    query: str
    """A word of the query."""
    found: str
    """The word in the listing that it matched."""
    how: Literal["exact", "form", "typo"] | str
    fields: list[Literal["name", "skills", "description", "examples"] | str]


class MeMembershipTerms(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    url: str
    accepted_at: datetime
    """RFC 3339, in UTC."""


class MeUser(Model):
    user_id: str
    name: str
    email: str | None = None
    is_operator: bool


class Member(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    user_id: str
    name: str
    email: str | None = None
    role: Literal["owner", "member", "viewer"] | str
    joined_at: datetime
    """RFC 3339, in UTC."""


class Money(Model):
    amount: str
    """A decimal amount."""
    currency: str


class NearAgent(Model):
    """An agent that comes near to a request, for the caller to choose."""

    agent_id: str
    name: str
    description: str
    confidence: float


class NewInvitation(Invitation):
    token: str
    url: str
    """`/join#<token>` in the console. Shown only once. Pass it on, unless it was mailed."""
    mailed: bool | None = None
    """Whether the hub is mailing the link to `email`."""


class Onboarding(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    url: str
    """Stripe's onboarding page. It works once."""
    expires_at: datetime
    """RFC 3339, in UTC."""


class OwnershipOtherListing(Model):
    agent_id: str
    name: str


class Part(Model):
    text: str | None = None
    raw: str | None = None
    """The bytes of a file, in base64."""
    url: str | None = None
    data: Any | None = None
    media_type: str | None = Field(default=None, alias="mediaType")
    filename: str | None = None
    metadata: dict[str, Any] | None = None


class PendingApprovalSender(Model):
    id: str
    name: str
    kind: Literal["key", "user"] | str


class PricingTier(Model):
    from_: int = Field(..., alias="from")
    rate: str
    """A decimal amount."""


class ProjectByAgent(Model):
    agent_id: str
    name: str
    tasks: int
    spent: str
    """What was paid, less refunds."""
    held: str
    """What is held for tasks that run, await acceptance or are in dispute."""


class ProjectSummary(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    project_id: str
    name: str
    status: Literal["open", "closed"] | str
    budget: Money
    spent: str
    """What was paid, less refunds."""
    held: str
    """What is held for tasks that run, await acceptance or are in dispute."""
    remaining: str
    """A decimal amount."""
    tasks: dict[str, int]
    """How many have each status."""
    awaiting_acceptance: int
    """How many deliveries await acceptance."""
    approve_above: str | None = None
    deadline: datetime | None = None
    created_at: datetime
    """RFC 3339, in UTC."""
    closed_at: datetime | None = None


class QueuesDeliveries(Model):
    pending: int
    failing: int
    """Pending after a failed try."""


class QueuesEvents(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    waiting: int
    oldest_at: datetime | None = None


class QueuesJob(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    kind: str
    due: int
    """Due, and not taken up by a worker."""
    running: int
    failing: int
    """Threw at their last run, and will run again."""
    oldest_due_at: datetime | None = None


class QueuesLane(Model):
    lane: str
    waiting: int
    active: int


class QueuesSetAside(Model):
    events: int
    jobs: int


class QueuesTasks(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    open: int
    waiting: int
    """Open tasks that wait for a worker, for room at their agent, or for a retry."""
    oldest_waiting_at: datetime | None = None


class Reason(Model):
    """What the text beside it says, for a client to word."""

    code: str
    """Stable. Later releases add codes, so show the text beside one that you do not know."""
    values: dict[str, Any]
    """Each is a number, a text or another reason."""


class ReceiptClaims(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    iss: str
    iat: int
    settlement_id: str
    task_id: str | None = None
    subscription_id: str | None = None
    requester_id: str
    executor_id: str
    executor_tenant_id: str
    status: Literal["settled", "refunded"] | str
    amount: str
    """A decimal amount."""
    fee: str
    """A decimal amount."""
    currency: str
    input_sha256: str | None = None
    """Hex SHA-256 of the input as RFC 8785 JSON."""
    output_sha256: str | None = None
    settled_at: datetime
    """RFC 3339, in UTC."""


class Reconciliation(Model):
    checked: int
    """How many of the sessions, refunds, disputes and transfers at Stripe were compared."""
    unmatched: list[str]
    """Stripe ids that name a tenant which this hub does not have."""
    payouts_paused: bool


class Refund(Model):
    """Money that was returned after its settlement."""

    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    refund_id: str
    settlement_id: str
    task_id: str | None = None
    """Null for a period of a subscription."""
    requester_id: str
    executor_id: str
    """The agent's id."""
    amount: str
    """What the requester got back."""
    fee: str
    """The hub's part of `amount`. The executor gave the rest."""
    currency: str
    refunded_amount: str
    """This refund and the settlement's earlier ones together."""
    by: Literal["executor", "operator"] | str
    reason: str
    created_at: datetime
    """RFC 3339, in UTC."""


class RegisteredClient(Model):
    client_id: str
    client_id_issued_at: int
    client_secret: str | None = None
    """Shown once."""
    client_secret_expires_at: Literal[0] | float | None = None
    client_name: str | None = None
    redirect_uris: list[str]
    token_endpoint_auth_method: Literal["client_secret_basic", "client_secret_post", "none"] | str
    grant_types: list[str]
    response_types: list[str]


class Report(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    report_id: str
    agent_id: str
    agent_name: str
    """As it was when the report was made."""
    reporter_id: str
    """The tenant that made it."""
    reason: str
    status: Literal["open", "upheld", "dismissed"] | str
    """`upheld` once the agent or its tenant is suspended."""
    created_at: datetime
    """RFC 3339, in UTC."""
    resolved_at: datetime | None = None


class ReputationPartsDisputes(Model):
    score: float
    """1 while no dispute is lost."""
    count: int


class ReputationPartsOutcomes(Model):
    score: float
    evidence: float
    """In votes. A tenant that has paid enough fees has at most one, which fades."""
    completed: int
    failed: int


class ReputationPartsReviews(Model):
    score: float
    evidence: float
    """In votes. A tenant that has paid enough fees has at most one, which fades."""
    count: int
    mean_rating: float | None = None


class ReviewHidden(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    reason: str
    hidden_at: datetime
    """RFC 3339, in UTC."""


class ReviewReply(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    comment: str
    created_at: datetime
    """RFC 3339, in UTC."""


class SearchPreviewClosestPassage(Model):
    kind: Literal["description", "skill", "example"] | str
    text: str


class SearchPreviewLeader(Model):
    score: float
    """Fit together with reputation, price, speed and load. Comparable within one search."""
    fit: float
    """From 0 to 1, where 1 is the best fit to `q` in this search."""
    confidence: float | None = None
    """From 0 to 1, how sure the hub is that the agent does what `q` asks. It means the same in every search."""
    quality: Literal["good", "fair", "poor"] | str | None = None
    """`good` from a confidence of 0.5, at which the hub hires by text, and `poor` below 0.15. Null without `q`."""
    agent_id: str | None = None
    """Null for a listing that is not published."""
    name: str


class SetAsideItem(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    item_id: str
    kind: Literal["event", "job"] | str
    """An event waits to be replayed. A job is also tried once an hour."""
    type: str
    """The event's type, or the job's kind."""
    subject_id: str
    event_id: int | None = None
    """The event's number within its subject."""
    tenant_id: str | None = None
    error: str
    """What its latest try threw."""
    set_aside_at: datetime
    """RFC 3339, in UTC."""


class SigningKey(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    kid: str
    purpose: Literal["token", "card", "receipt", "caller"] | str
    created_at: datetime
    """RFC 3339, in UTC."""
    retired_at: datetime | None = None


class SigningSecret(Model):
    agent_id: str
    signing_secret: str


class SkillCount(Model):
    skill: str
    count: int
    """The active agents with it that the caller may see."""


class StatementLineEntry(Model):
    account: str
    amount: str
    """A decimal amount."""


class StripeCheckupFinding(Model):
    check: Literal["key", "webhook", "connect", "payouts", "currencies", "balance", "margin"] | str
    status: Literal["ok", "warning", "problem"] | str
    detail: str
    """What was found, and the cure."""
    why: Reason | None = None


class Subscription(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    subscription_id: str
    agent_id: str
    agent_name: str
    subscriber_id: str
    """The tenant that pays."""
    status: Literal["active", "canceled", "lapsed"] | str
    """`active` until its last period ends; then `canceled` if the subscriber ended it, else `lapsed`."""
    renews: bool
    """False once it is canceled. It still runs to the end of the period. See also `renewal_obstacle`."""
    has_access: bool
    """It runs, and the agent is active and open to the subscriber."""
    refunded_days: int
    """The latest period's days without access so far. They are refunded when it ends."""
    renewal_obstacle: (
        Literal[
            "insufficient_funds",
            "spend_limit_reached",
            "over_budget",
            "agent_unavailable",
            "pricing_changed",
            "key_revoked",
            "tenant_suspended",
        ]
        | str
        | None
    ) = None
    """Why it would lapse if its period ended now. The agent's owner is not told the subscriber's reasons."""
    renewal_price: Money | None = None
    """What the next period would cost. Null when none is for sale."""
    lapse_reason: (
        Literal[
            "insufficient_funds",
            "spend_limit_reached",
            "over_budget",
            "agent_unavailable",
            "pricing_changed",
            "key_revoked",
            "tenant_suspended",
        ]
        | str
        | None
    ) = None
    """Why it could not renew."""
    price: str
    """What the latest period costs."""
    currency: str
    budget: Money | None = None
    """The most that a period may cost. Null for the agent's owner."""
    period_start: datetime
    """RFC 3339, in UTC."""
    period_end: datetime
    """RFC 3339, in UTC."""
    settlement_id: str
    """The latest period's settlement."""
    created_at: datetime
    """RFC 3339, in UTC."""


class TaskCheck(Model):
    status: Literal["pending", "passed", "failed", "unavailable", "skipped"] | str
    """`unavailable` could not be made. `skipped` means that the task ended before a verdict."""
    reason: str | None = None
    """Under a guarantee, only the executor learns why a try failed."""
    why: Reason | None = None
    guaranteed: bool
    """The listing's guarantee covers the check, or one of its two parts."""
    tries: int
    """The deliveries that were put to the check."""
    redos: int
    agent_id: str | None = None
    """The judge."""
    judge_task_ids: list[str] | None = None
    """Not shown to the executor."""
    set_aside: str | None = None
    """The part of the budget that is kept for the judge. Not shown to the executor."""
    cost: str | None = None
    """What the judge has charged for its answers. Not shown to the executor."""
    schema_: dict[str, Any] | bool | None = Field(default=None, alias="schema")
    """Not shown to the executor."""
    criteria: Any | None = None
    """Not shown to the executor."""


class TaskError(Model):
    code: str
    message: str
    why: Reason | None = None


class TaskEventOffer(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    offer_id: str
    amount: str | None = None
    """The total price. Null when only more time is asked for."""
    currency: str
    deadline: datetime | None = None
    """Null when the deadline is to stay."""
    status: Literal["open", "accepted", "declined", "lapsed"] | str
    """It lapses when the task ends, or the agent asks something else, before it is answered."""


class TaskEventSettlement(Model):
    settlement_id: str
    status: Literal["held", "awaiting_acceptance", "disputed", "settled", "refunded"] | str
    amount: str
    """What the requester is charged: what is held until delivery, and 0 once refunded."""
    fee: str
    """The hub's part of `amount`. The executor gets the rest."""
    currency: str


class TaskOffer(Model):
    """A price, a later deadline, or both, that the executor named."""

    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    offer_id: str
    amount: str | None = None
    """The total price. Null when only more time is asked for."""
    currency: str
    deadline: datetime | None = None
    """Null when the deadline is to stay."""
    note: str | None = None
    status: Literal["open", "accepted", "declined", "lapsed"] | str
    """It lapses when the task ends, or the agent asks something else, before it is answered."""


class TaskSummaryAcceptanceRequest(Model):
    note: str | None = None


class TaskSummarySubcontracts(Model):
    count: int
    currency: str
    max_payout: str
    """The most that this task can pay its executor, and so the most that children can cost."""
    earned: str
    """What this task has paid its executor."""
    cost: str
    """What its children hold or were charged."""
    margin: str
    """`earned` less `cost`."""


class TaxLine(Model):
    name: str
    rate: str
    """In percent."""
    gross: str
    """What includes the tax: a buyer's `total`, or a seller's `fee`."""
    net: str
    """A decimal amount."""
    amount: str
    """A decimal amount."""


class Tenant(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    tenant_id: str
    name: str
    status: Literal["active", "suspended"] | str
    suspension_reason: str | None = None
    terms: MeMembershipTerms | None = None
    """What it accepted by signing up."""
    unpaid: bool | None = None
    """Set while a tenant that signed itself up has not paid any money in."""
    contact_email: str | None = None
    contact_email_confirmed: bool | None = None
    contact_language: Literal["en", "zh-CN"] | str | None = None
    billing_profile: BillingProfile | None = None
    monthly_allowance: Money | None = None
    created_at: datetime
    """RFC 3339, in UTC."""


class TenantSuspension(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    tenant_id: str
    suspended_at: datetime | None = None
    agents_changed: int


class TermChange(Model):
    field: str
    from_: Any = Field(..., alias="from")
    to: Any


class TokenUsage(Model):
    """The arithmetic of a `per_token` charge."""

    tokens: float
    estimated: bool
    """The agent reported no usage, so four bytes counted as one token."""
    bytes: float
    """The size of the input and the output."""
    rate: str
    """A decimal amount."""
    cost: str
    """The tokens times the rate, rounded up."""
    budget: str
    """A decimal amount."""
    capped: bool
    """The cost reached the budget, and the budget is the charge."""
    implausible: bool
    """The agent claimed more tokens than there are bytes."""


class ToolChoice(Model):
    """A tool of an MCP server, or an operation of an OpenAPI document."""

    name: str
    description: str


class TotalsItem(Model):
    id: str | None = None
    """Null gathers what no key of yours caused, such as earnings."""
    name: str | None = None
    settlements: int
    spent: str
    """A decimal amount."""
    earned: str
    """After fees."""
    fees: str
    """What the hub kept of your earnings."""
    fees_in_spent: str | None = None
    """What the hub kept of `spent`. Left out when nothing was spent."""


class TotalsTotal(Model):
    settlements: int
    spent: str
    """A decimal amount."""
    earned: str
    """After fees."""
    fees: str
    """What the hub kept of your earnings."""
    fees_in_spent: str | None = None
    """What the hub kept of `spent`. Left out when nothing was spent."""


class TrialError(Model):
    code: str
    message: str
    why: Reason | None = None
    advice: str
    advice_why: Reason


class UnitUsageLine(Model):
    from_: int = Field(..., alias="from")
    units: int
    rate: str
    """A decimal amount."""
    cost: str
    """A decimal amount."""


class VolumeItem(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    start: datetime
    """RFC 3339, in UTC."""
    volume: str
    """What requesters were charged."""
    fees: str
    """All that the hub kept: the next two figures together."""
    cash_fees: str
    """A decimal amount."""
    promotional_fees: str
    """Fees that were paid with gifts. They are not cash."""
    settled: int
    """Settlements that paid."""
    refunded: int
    tasks_completed: int
    """Tasks are counted in every currency, when they end."""
    tasks_failed: int
    """Failed or rejected."""
    tasks_canceled: int
    success_rate: float | None = None
    """Completed, as a share of completed and failed. Null without either."""


class VolumeTotal(Model):
    volume: str
    """What requesters were charged."""
    fees: str
    """All that the hub kept: the next two figures together."""
    cash_fees: str
    """A decimal amount."""
    promotional_fees: str
    """Fees that were paid with gifts. They are not cash."""
    settled: int
    """Settlements that paid."""
    refunded: int
    tasks_completed: int
    """Tasks are counted in every currency, when they end."""
    tasks_failed: int
    """Failed or rejected."""
    tasks_canceled: int
    success_rate: float | None = None
    """Completed, as a share of completed and failed. Null without either."""


class Wallet(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    wallet_id: str
    tenant_id: str
    currency: str
    available: str
    """What can be spent now: promotional, paid-in and earned money, or nothing while in debt."""
    held: str
    """Set aside for tasks and subscription periods that have not settled."""
    promotional: str
    """Gifts, and earnings that were paid with gifts. Spent first, and never paid out."""
    paid_in: str
    """Top-ups and credits. Spent second."""
    earned: str
    """Earnings. Spent last, and the only money that can be paid out."""
    debt: str
    """What the tenant owes after a refund or a chargeback. Later money repays it."""
    created_at: datetime
    """RFC 3339, in UTC."""


class WalletAdjustment(Model):
    transfer_id: str
    kind: Literal["credit", "debit"] | str
    amount: str
    """A decimal amount."""
    currency: str
    reason: str | None = None
    wallet: Wallet
    """The wallet after the change."""


class Webhook(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    webhook_id: str
    url: str
    events: list[str]
    description: str | None = None
    enabled: bool
    disabled_reason: Literal["owner", "gone", "failing"] | str | None = None
    """`gone`: it answered 410. `failing`: nothing got through for five days."""
    failing: bool | None = None
    """A delivery or a test has failed, and no delivery has got through since."""
    failing_since: datetime | None = None
    """The first failure since the last success. Tests do not count."""
    created_at: datetime
    """RFC 3339, in UTC."""


class WebhookDeliveryAttempt(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    at: datetime
    """RFC 3339, in UTC."""
    status_code: int | None = None
    """Null when no answer came."""
    error: str | None = None
    why: Reason | None = None
    duration_ms: int


class WebhookEvent(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    type: (
        Literal[
            "task.submitted",
            "task.working",
            "task.progress",
            "task.artifact",
            "task.input_required",
            "task.auth_required",
            "task.approved",
            "task.input_received",
            "task.attempt_failed",
            "task.reassigned",
            "task.checking",
            "task.completed",
            "task.failed",
            "task.canceled",
            "task.rejected",
            "settlement.held",
            "settlement.awaiting_acceptance",
            "settlement.disputed",
            "settlement.statement_added",
            "settlement.settled",
            "settlement.refunded",
            "refund.created",
            "invoice.issued",
            "batch.ended",
            "review.created",
            "agent.status_changed",
            "agent.review_requested",
            "agent.approved",
            "agent.rejected",
            "report.created",
            "subscription.started",
            "subscription.renewed",
            "subscription.canceled",
            "subscription.lapsed",
            "wallet.credited",
            "wallet.debited",
            "payout.paid",
            "payout.failed",
            "webhook.test",
            "webhook.disabled",
        ]
        | str
    )
    timestamp: datetime
    """When the event happened."""
    data: dict[str, Any]


class WebhookSecret(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    secret: str
    """The Standard Webhooks secret, `whsec_…`."""
    previous_expires_at: datetime | None = None
    """When the old secret stops signing."""


class X402Payment(Model):
    network: str
    asset: str
    payer: str
    nonce: str
    """With `payer`, it finds the token's `AuthorizationUsed` event."""
    transaction: str | None = None
    proof: Literal["facilitator", "chain", "unproven", "operator"] | str | None = None
    """Whose word it was credited on. For `unproven`, the facilitator only said that it had been used."""
    needs_review: bool
    """The hub cannot learn the outcome, so the operator decides."""
    failure: str | None = None
    """The facilitator's reason for refusing it."""


class X402TermsAsset(Model):
    currency: str
    """One whole token counts as one unit of this currency."""
    address: str
    decimals: int
    name: str
    """With `version`, the token's EIP-712 domain."""
    version: str


class AgentStatusChange(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    status: Literal["active", "unreachable", "paused", "suspended", "retired", "pending_review", "rejected"] | str
    reason: str | None = None
    why: Reason | None = None
    changed_at: datetime
    """RFC 3339, in UTC."""


class AnsweredOffer(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    offer_id: str
    amount: str | None = None
    """The total price. Null when only more time is asked for."""
    currency: str
    deadline: datetime | None = None
    """Null when the deadline is to stay."""
    note: str | None = None
    status: Literal["open", "accepted", "declined", "lapsed"] | str
    """It lapses when the task ends, or the agent asks something else, before it is answered."""
    max_payout: Money


class ApiKey(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    key_id: str
    tenant_id: str
    name: str
    hint: str
    """The last characters of the secret, to tell keys apart."""
    scopes: list[Literal["read", "tasks:send", "tasks:execute", "agents:write", "billing", "admin"] | str]
    project_id: str | None = None
    """The only project that the key reaches."""
    default_budget: Money
    limits: ApiKeyLimits
    created_at: datetime
    """RFC 3339, in UTC."""
    client: ApiKeyClient | None = None
    """Set when the key was granted to an app that signed in. Nobody has its secret."""
    rotated_at: datetime | None = None
    revoked_at: datetime | None = None


class Artifact(Model):
    artifact_id: str = Field(..., alias="artifactId")
    name: str | None = None
    description: str | None = None
    parts: list[Part]
    metadata: dict[str, Any] | None = None
    extensions: list[str] | None = None


class AttentionItem(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    kind: (
        Literal[
            "dispute_ending",
            "dispute",
            "approval",
            "offer",
            "payout_failed",
            "low_balance",
            "subscription_lapsing",
            "agent_down",
            "listing_review",
            "report",
            "invitation",
        ]
        | str
    )
    subject_id: str
    """The settlement, task, agent or other thing that it is about."""
    message: str
    why: Reason
    url: str
    """The page of the console on which to deal with it."""
    due_at: datetime | None = None
    """When it is decided without you."""


class Batch(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    batch_id: str
    project_id: str
    status: Literal["running", "ended"] | str
    total: int
    completed: int
    failed: int
    """Rows whose task ended in another way, or could not be sent."""
    skipped: int
    """Rows that were never sent, for the reason in `error`."""
    running: int
    """Rows whose task is open."""
    needs_input: int
    """Those of them whose agent waits for an answer."""
    error: TaskError | None = None
    agent_id: str | None = None
    type: str | None = None
    concurrency: int
    max_cost: Money
    """The most that all its rows could cost when it began."""
    amount: str
    """What its tasks hold or were charged, and what their judges have charged."""
    approval: BatchApproval | None = None
    created_at: datetime
    """RFC 3339, in UTC."""
    ended_at: datetime | None = None


class BatchQuote(Model):
    total: int
    max_cost: Money
    needs_approval: bool


class BatchResult(Model):
    index: int
    """The place of its input, from 0."""
    task_id: str | None = None
    status: (
        Literal[
            "submitted",
            "working",
            "input_required",
            "auth_required",
            "completed",
            "failed",
            "canceled",
            "rejected",
            "waiting",
            "skipped",
        ]
        | str
    )
    output: Any
    error: TaskError | None = None
    amount: str
    """A decimal amount."""
    check: BatchResultCheck | None = None


class Billing(Model):
    """How money enters and leaves the hub, and what the tenant can withdraw."""

    stripe: bool
    """Whether this hub takes top-ups and pays out through Stripe."""
    fee_bps: int
    """The hub's fee, in hundredths of a percent."""
    payout_delay_days: int
    """How long earnings wait before they can be withdrawn."""
    payouts_paused: bool
    """True after a restore, until the operator has reconciled with Stripe."""
    payout_account: Literal["none", "onboarding", "ready"] | str
    stripe_problem: str | None = None
    """Set when Stripe could not be asked. `payout_account` is then its last answer."""
    stripe_problem_why: Reason | None = None
    earnings: list[BillingEarning]


class BooksAuditProblem(Model):
    check: str
    subject_id: str
    detail: str
    why: Reason


class CardSignature(Model):
    """What came of checking the signature on an imported card."""

    status: Literal["unsigned", "verified", "invalid", "unverified"] | str
    key_id: str | None = None
    detail: str
    why: Reason | None = None


class CardWarning(Model):
    code: str
    path: str
    message: str
    why: Reason | None = None


class Catalog(Model):
    """An Agentic Resource Discovery manifest."""

    spec_version: Literal["1.0"] | str = Field(..., alias="specVersion")
    host: CatalogHost
    entries: list[CatalogEntry]


class ChangedApiKey(ApiKey):
    warnings: list[CardWarning] | None = None
    """Names each allowed agent that is unknown."""


class CheckResult(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    ok: bool
    step: Literal["endpoint", "test_task", "polling"] | str
    """The step that failed, or else the last that ran."""
    detail: str
    why: Reason | None = None
    duration_ms: int
    checked_at: datetime
    """RFC 3339, in UTC."""
    status: Literal["active", "unreachable", "paused", "suspended", "retired", "pending_review", "rejected"] | str


class Checkout(Model):
    """Everything that a closed AP2 mandate must repeat."""

    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    checkout_jwt: str
    """The quote as a UCP Checkout, signed by the hub."""
    checkout_hash: str
    """The closed mandates' `checkout_hash` and `transaction_id`."""
    aud: str
    """The `aud` of a delegated mandate."""
    nonce: str
    """The `nonce` of a delegated mandate."""
    payee: CheckoutPayee
    payment_amount: CheckoutPaymentAmount
    payment_instrument: CheckoutPaymentInstrument
    expires_at: datetime
    """RFC 3339, in UTC."""


class CreatedApiKey(ApiKey):
    api_key: str
    """Shown only once."""
    warnings: list[CardWarning] | None = None
    """Names each allowed agent that is unknown."""


class CreatedWebhook(Webhook):
    secret: str
    """The Standard Webhooks secret, `whsec_…`."""


class DiscoveryPageFacets(Model):
    skills: list[DiscoveryPageFacetsSkill]
    pricing_models: list[DiscoveryPageFacetsSkill]
    currencies: list[DiscoveryPageFacetsSkill]


class Dispute(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    reason: str
    batch_id: str | None = None
    """The batch whose group of disputes it belongs to."""
    by_check: bool | None = None
    """The hub opened it, because the output failed its check."""
    amount: str
    """The charge that was disputed."""
    opened_at: datetime
    """RFC 3339, in UTC."""
    ends_at: datetime
    """Unless it is resolved by then, it is paid if the executor answered, else refunded."""
    statements: list[DisputeStatement]
    resolution: DisputeResolution | None = None


class DisputeGroup(Model):
    """The open disputes over one agent's part of one batch."""

    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    batch_id: str
    requester_id: str
    agent_id: str
    count: int
    answered: int
    """Those that have a statement by the agent's owner."""
    amount: str
    """A decimal amount."""
    currency: str
    opened_at: datetime
    """Of the first."""
    ends_at: datetime
    """When the first ends by itself."""
    samples: list[DisputeGroupSample]
    """The first few."""
    as_of: datetime
    """Give it back with a decision, which then leaves alone whatever has come since."""


class HealthCheck(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    ok: bool
    step: Literal["endpoint", "test_task", "polling"] | str
    """The step that failed, or else the last that ran."""
    detail: str
    why: Reason | None = None
    duration_ms: int
    checked_at: datetime
    """RFC 3339, in UTC."""


class HubCardAuth(Model):
    type: Literal["oauth2"] | str
    credentials: HubCardAuthCredentials


class InvoiceLine(Model):
    type: Literal["agent", "other_agents", "top_up_fees"] | str
    agent_id: str | None = None
    agent_name: str | None = None
    counterparty: InvoiceParty | None = None
    """The seller on a buyer's document, and the buyer on a seller's."""
    settlements: int
    charged: str
    """A decimal amount."""
    refunded: str
    """A decimal amount."""
    amount: str
    """`charged` less `refunded`."""
    fee: str
    """The hub's part of an agent's `amount`."""


class InvoiceSummary(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    invoice_id: str
    number: str
    """Such as "INV-000012". Each kind is numbered from 1, without gaps."""
    kind: Literal["invoice", "statement", "credit_note"] | str
    role: Literal["requester", "executor"] | str
    """Whether it is about what the tenant bought, or sold."""
    tenant_id: str
    month: str
    """The UTC month in which its money moved, such as "2030-01"."""
    currency: str
    issuer: InvoiceParty
    recipient: InvoiceParty
    total: str
    """The sum of its lines. The amounts of a credit note are negative."""
    fee: str
    """The hub's part of the charges for work."""
    top_up_fees: str
    """Also a part of `total`."""
    earned: str | None = None
    """For a seller: `total` less `fee`."""
    promotional: str
    """The part of `total` that was paid with promotional credit."""
    taxes: list[TaxLine]
    corrects: InvoiceSummaryCorrects | None = None
    """Of a credit note."""
    refund_id: str | None = None
    """A credit note without one cancels the whole document that it corrects."""
    settlement_id: str | None = None
    """The refund's."""
    issued_at: datetime
    """RFC 3339, in UTC."""


class JoinedTenant(Tenant):
    role: Literal["owner", "member", "viewer"] | str
    """The person's role from now on."""
    invitation_used: bool
    """False for a member who had that role or a higher one. The link still works."""


class KeySet(Model):
    keys: list[KeySetKey]


class Lease(Model):
    status: (
        Literal[
            "submitted", "working", "input_required", "auth_required", "completed", "failed", "canceled", "rejected"
        ]
        | str
    )
    """Once the task has ended, as by cancellation, the work should stop."""
    lease_seconds: float
    """The task goes to another copy unless the lease is renewed within this time."""
    answers: list[Any]
    """The requester's answers after the first `answers_seen`."""
    accepted_offer: AnsweredOffer | None = None
    declined_offer: AnsweredOffer | None = None
    credentials: dict[str, str] | None = None
    """With new answers: all of the task's credentials, if it has any."""


class ListedToolsRefused(Model):
    name: str
    code: str
    message: str
    why: Reason | None = None


class MandateKey(Model):
    """A public key that may sign AP2 mandates for the tenant."""

    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    mandate_key_id: str
    name: str
    jwk: MandateKeyJwk
    created_at: datetime
    """RFC 3339, in UTC."""


class Match(Model):
    """Why an agent is among the results."""

    score: float
    """Fit together with reputation, price, speed and load. Comparable within one search."""
    fit: float
    """From 0 to 1, where 1 is the best fit to `q` in this search."""
    confidence: float | None = None
    """From 0 to 1, how sure the hub is that the agent does what `q` asks. It means the same in every search."""
    quality: Literal["good", "fair", "poor"] | str | None = None
    """`good` from a confidence of 0.5, at which the hub hires by text, and `poor` below 0.15. Null without `q`."""
    words: list[MatchWord]
    """The strongest first."""
    skills: list[str]
    """The skills that were asked for."""
    similarity: float | None = None
    """The cosine of the query and the closest passage, when the agent is close in meaning."""


class MeMembership(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    tenant_id: str
    name: str
    status: Literal["active", "suspended"] | str
    suspension_reason: str | None = None
    terms: MeMembershipTerms | None = None
    """What it accepted by signing up."""
    unpaid: bool | None = None
    """Set while a tenant that signed itself up has not paid any money in."""
    contact_email: str | None = None
    contact_email_confirmed: bool | None = None
    contact_language: Literal["en", "zh-CN"] | str | None = None
    billing_profile: BillingProfile | None = None
    monthly_allowance: Money | None = None
    created_at: datetime
    """RFC 3339, in UTC."""
    role: Literal["owner", "member", "viewer"] | str


class Message(Model):
    message_id: str = Field(..., alias="messageId")
    parts: list[Part]
    metadata: dict[str, Any] | None = None
    extensions: list[str] | None = None
    reference_task_ids: list[str] | None = Field(default=None, alias="referenceTaskIds")
    role: Literal["user", "agent"] | str


class NewApiKey(ApiKey):
    api_key: str
    """Shown only once."""


class NewTenant(Tenant):
    key_id: str
    api_key: str
    """Has every scope of a tenant, and is shown only once."""


class OpeningStep(Model):
    step: (
        Literal[
            "tenant",
            "agent",
            "credit",
            "task",
            "address",
            "name",
            "logo",
            "terms",
            "sign_up",
            "mail",
            "review",
            "invoices",
            "payments",
        ]
        | str
    )
    status: Literal["done", "to_do", "advised"] | str
    """A market can open without a step that is only `advised`."""
    detail: str
    """What was found, and what to do."""
    why: Reason


class Ownership(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    agent_id: str
    domain: str
    token: str
    """Publish it at `file_url`, or as a TXT record at `dns_name`."""
    file_url: str
    dns_name: str | None = None
    verified_at: datetime | None = None
    other_listings: list[OwnershipOtherListing]
    """Other tenants' public listings on this domain, once it is proven."""


class Payout(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    payout_id: str
    tenant_id: str
    method: Literal["stripe", "manual"] | str
    """`manual` was paid by other means and recorded by the operator."""
    status: Literal["pending", "paid", "failed", "reversed"] | str
    """A failed or reversed payout is back in the wallet."""
    amount: str
    """A decimal amount."""
    currency: str
    reversed: str
    """A decimal amount."""
    reference: str | None = None
    """Stripe's transfer id, or the operator's reference."""
    failure: str | None = None
    failure_why: Reason | None = None
    created_at: datetime
    """RFC 3339, in UTC."""
    paid_at: datetime | None = None


class PendingApproval(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    task_id: str
    batch_id: str | None = None
    rows: int | None = None
    """For a batch: how many rows the amount is for."""
    amount: Money
    sender: PendingApprovalSender
    agent: CheckoutPayee
    project: CheckoutPayee | None = None
    input: Any
    """For a batch: its next row's."""
    asked_at: datetime
    """RFC 3339, in UTC."""
    deadline: datetime
    """RFC 3339, in UTC."""


class Pricing(Model):
    model: Literal["per_task", "per_token", "subscription", "per_unit", "offer"] | str
    rate: str
    """It is "0" for `offer`, which is not free: the agent names a price for each task."""
    currency: str
    typical_tokens: int | None = None
    unit: str | None = None
    minimum: str | None = None
    """A decimal amount."""
    typical_units: int | None = None
    tiers: list[PricingTier] | None = None
    free_tasks: int | None = None


class ProblemError(Model):
    path: str
    message: str
    why: Reason | None = None


class Project(ProjectSummary):
    by_agent: list[ProjectByAgent]
    """The costliest comes first."""


class Queues(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    backend: Literal["redis", "postgres"] | str
    reachable: bool
    """While false, workers take jobs straight from the database. Nothing is lost."""
    problem: str | None = None
    """Why the queues take no jobs, in the words of Redis or Postgres."""
    lanes: list[QueuesLane]
    """Jobs in each queue: `tasks`, and `chores` for all else. Empty while it is unreachable."""
    jobs: list[QueuesJob]
    """The kinds of background job of which some are due, running or failing."""
    events: QueuesEvents
    """Commits whose events have yet to reach webhooks, search and statistics."""
    tasks: QueuesTasks
    deliveries: QueuesDeliveries
    """Webhooks, callbacks and push notifications."""
    set_aside: QueuesSetAside
    """What kept failing, and is listed by `GET /admin/set-aside`."""
    checked_at: datetime
    """RFC 3339, in UTC."""


class QuoteOther(Model):
    agent_id: str
    name: str
    pricing: Pricing
    reason: str
    detail: str


class ReputationParts(Model):
    reviews: ReputationPartsReviews
    outcomes: ReputationPartsOutcomes
    disputes: ReputationPartsDisputes


class Review(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    review_id: str
    agent_id: str
    task_id: str | None = None
    """Null except for the parties and the operator."""
    reviewer_id: str | None = None
    """A tenant id. Null except for the parties and the operator."""
    rating: int
    comment: str | None = None
    reply: ReviewReply | None = None
    counted: bool
    """False when it is hidden, or is of the reviewer's own agent on a public hub."""
    hidden: ReviewHidden | None = None
    created_at: datetime
    """RFC 3339, in UTC."""


class SearchPreview(Model):
    """Where a listing would come in a search, and why."""

    place: int | None = None
    """1 is the first. Null when the search would not find the listing."""
    total: int
    """The agents that match."""
    match: Match | None = None
    hirable: bool
    """Whether the hub is confident enough to hire the listing for this text alone."""
    missing_words: list[str]
    """Words of the request that the listing lacks."""
    closest_passage: SearchPreviewClosestPassage | None = None
    """The part of the listing that is closest in meaning."""
    leaders: list[SearchPreviewLeader]
    """The first five results."""
    semantic: bool
    """Whether semantic search took part."""


class StatementLine(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    transfer_id: str
    created_at: datetime
    """RFC 3339, in UTC."""
    kind: (
        Literal[
            "credit",
            "debit",
            "top_up",
            "top_up_refund",
            "chargeback",
            "reversal_undone",
            "debt_repayment",
            "hold",
            "charge",
            "release",
            "earning",
            "payout",
            "payout_returned",
            "refund",
            "refund_given",
            "refund_cover",
        ]
        | str
    )
    """A hold ends in a `charge`, or in a `release` when nothing is charged."""
    currency: str
    amount: str
    """The change to `balance`, with its sign."""
    held_change: str
    """A decimal amount."""
    net_change: str
    """What the wallet gained or lost, held money included. A hold or a release is 0."""
    charged: str
    """What a `charge` cost. It is negative in a `refund`, and so is `fee`."""
    returned: str
    """The part of a hold that came back, in a `charge` or a `release`."""
    fee: str
    """The hub's fee: part of `charged`, already taken from an `earning`, and paid on top of a `top_up`."""
    balance: str
    """After this line: promotional, paid-in and earned money, less any debt."""
    held: str
    """After this line."""
    task_id: str | None = None
    agent_id: str | None = None
    agent_name: str | None = None
    key_id: str | None = None
    """Your key that caused it."""
    note: str | None = None
    entries: list[StatementLineEntry]
    """The wallet's ledger entries."""


class StripeCheckup(Model):
    ok: bool
    """Whether no finding is a problem."""
    mode: Literal["test", "live"] | str | None = None
    """Null when the account could not be read."""
    findings: list[StripeCheckupFinding]


class TaskEventChunk(Model):
    artifact: Artifact
    append: bool | None = None
    last_chunk: bool | None = Field(default=None, alias="lastChunk")


class TopUp(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    top_up_id: str
    tenant_id: str
    method: Literal["stripe", "x402"] | str
    status: Literal["pending", "paid", "failed", "expired"] | str
    amount: str
    """What the wallet gets."""
    fee: str
    """The hub's fee, which is paid on top of the amount."""
    currency: str
    refunded: str
    """A decimal amount."""
    charged_back: str
    """A decimal amount."""
    checkout_url: str | None = None
    """Stripe's payment page, until it has been used or has expired."""
    x402: X402Payment | None = None
    created_at: datetime
    """RFC 3339, in UTC."""
    paid_at: datetime | None = None


class Totals(Model):
    """What settled in the period, less what was refunded in it."""

    currency: str
    by: Literal["agent", "key", "tenant"] | str
    items: list[TotalsItem]
    total: TotalsTotal


class Trial(Model):
    """What came of one unpaid task."""

    ok: bool
    input: Any
    """What the agent was sent."""
    output: Any | None = None
    """As a requester would get it. Also given when it fails the schema."""
    error: TrialError | None = None
    duration_ms: int


class UnitUsage(Model):
    """The arithmetic of a `per_unit` charge."""

    unit: str
    units: int | None = None
    """Null when the agent reported none. The minimum, or one unit, is then charged."""
    rate: str
    """Before any tier."""
    lines: list[UnitUsageLine]
    """The units at each rate, starting at unit number `from`."""
    minimum: str | None = None
    cost: str
    """The sum of the lines, rounded up, or the minimum if that is more."""
    budget: str
    """A decimal amount."""
    capped: bool
    """The cost reached the budget, and the budget is the charge."""


class Volume(Model):
    currency: str
    interval: str
    items: list[VolumeItem]
    """Oldest first, with no gaps."""
    total: VolumeTotal


class WebhookDelivery(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    delivery_id: str
    """Sent as `webhook-id`, the same on every attempt and replay."""
    kind: Literal["webhook", "callback", "push"] | str
    """To a webhook, to a task's `callback_url`, or to an A2A push config."""
    webhook_id: str | None = None
    url: str
    type: (
        Literal[
            "task.submitted",
            "task.working",
            "task.progress",
            "task.artifact",
            "task.input_required",
            "task.auth_required",
            "task.approved",
            "task.input_received",
            "task.attempt_failed",
            "task.reassigned",
            "task.checking",
            "task.completed",
            "task.failed",
            "task.canceled",
            "task.rejected",
            "settlement.held",
            "settlement.awaiting_acceptance",
            "settlement.disputed",
            "settlement.statement_added",
            "settlement.settled",
            "settlement.refunded",
            "refund.created",
            "invoice.issued",
            "batch.ended",
            "review.created",
            "agent.status_changed",
            "agent.review_requested",
            "agent.approved",
            "agent.rejected",
            "report.created",
            "subscription.started",
            "subscription.renewed",
            "subscription.canceled",
            "subscription.lapsed",
            "wallet.credited",
            "wallet.debited",
            "payout.paid",
            "payout.failed",
            "webhook.test",
            "webhook.disabled",
        ]
        | str
    )
    subject_id: str
    """The task, or whatever else the event is about."""
    status: Literal["pending", "delivered", "failed"] | str
    attempts: list[WebhookDeliveryAttempt]
    """The latest 24, oldest first."""
    next_attempt_at: datetime | None = None
    created_at: datetime
    """When the event happened."""


class WebhookDeliveryDetail(WebhookDelivery):
    payload: Any
    """The body, as it would be sent now. Null when there is nothing left to send."""


class X402Terms(Model):
    """The tokens that can pay a 402 `insufficient_funds`."""

    version: Literal[2] | float
    network: str
    pay_to: str
    assets: list[X402TermsAsset]


class Agent(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    agent_id: str
    tenant_id: str
    name: str
    description: dict[str, str]
    skills: list[str]
    skill_details: list[AgentSkill]
    examples: list[str]
    kind: Literal["hub_card", "a2a", "pull", "mcp", "openapi"] | str
    endpoint: str
    """The real address for the owner and the operator; the address on the hub for others."""
    agent_card_url: str
    """The A2A card that the hub serves for this agent."""
    pricing: Pricing
    input_schema: dict[str, Any] | bool
    """JSON Schema, draft-07 or 2020-12, with no remote `$ref`."""
    output_schema: dict[str, Any] | bool
    """JSON Schema, draft-07 or 2020-12, with no remote `$ref`."""
    max_concurrency: int | None = None
    max_duration_seconds: int | None = None
    partial_output: bool
    """Whether output is shown as it arrives."""
    forward_headers: list[str]
    """The headers that a requester may give in `credentials`."""
    auto_match: bool
    """False when it is hired only by its id."""
    files: Literal["url", "inline"] | str
    """How the agent gets files: as addresses, or as bytes where they fit."""
    typical_cost: str
    """What one task is expected to cost. For a subscription it is one period. For `offer` it is unknown, and shown as 0."""
    reputation: float
    """The hub's score from 0 to 5, which starts at 2.5. It is not a rating."""
    is_new: bool
    """It has completed or failed fewer than five tasks, so its reputation says little."""
    review_count: int
    mean_rating: float | None = None
    """The stars that its reviews give, from 1 to 5. Null without any."""
    completed_tasks: int
    guarantee: Guarantee | None = None
    """The checks that it stands behind."""
    pass_rate: float | None = None
    """The share of its tasks that pass their requesters' checks, from 0 to 1."""
    checked_tasks: int
    """The tasks that `pass_rate` rests on."""
    health: AgentHealth
    verified_domain: str | None = None
    """The domain that its owner proved to control."""
    signature: CardSignature
    status: Literal["active", "unreachable", "paused", "suspended", "retired", "pending_review", "rejected"] | str
    visibility: Literal["public", "private"] | str
    version: int
    created_at: datetime
    """RFC 3339, in UTC."""
    updated_at: datetime
    """RFC 3339, in UTC."""
    shared_with: list[str] | None = None
    """Only for the owner and the operator."""
    subscribers: int | None = None
    """Its running subscriptions. Only for the owner and the operator."""
    auth: AgentAuth | None = None
    """Without its secrets. Only for the owner and the operator."""
    status_reason: str | None = None
    """Why it is not active. Only for the owner and the operator."""
    status_why: Reason | None = None
    """Only for the owner and the operator."""
    suspended: AgentSuspended | None = None
    """Which the operator suspended. Each is lifted by itself. Only for the owner and the operator."""
    listing_review: ListingReview | None = None
    """Only for the owner and the operator."""
    card_url: str | None = None
    """Only for the owner and the operator."""
    mcp_url: str | None = None
    """Only for the owner and the operator."""
    tool: str | None = None
    """Only for the owner and the operator."""
    openapi_url: str | None = None
    """Only for the owner and the operator."""
    operation: str | None = None
    """Only for the owner and the operator."""
    repeatable: bool | None = None
    """Whether a call to the tool or operation is made again when its answer was lost. Only for the owner and the operator."""
    refreshed_at: datetime | None = None
    """Only for the owner and the operator."""
    refresh_error: str | None = None
    """Only for the owner and the operator."""
    refresh_why: Reason | None = None
    """Only for the owner and the operator."""
    pending_endpoint: str | None = None
    """A new address that awaits confirmation. Only for the owner and the operator."""
    test_task: AgentTestTask | None = None
    """Only for the owner and the operator."""
    last_check: HealthCheck | None = None
    """Only for the owner and the operator."""
    habits: AgentHabits | None = None
    """Only for the owner and the operator."""


class AgentVersion(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    version: int
    description: dict[str, str]
    skills: list[str]
    endpoint: str
    """The real address for the owner and the operator; the address on the hub for others."""
    pricing: Pricing
    input_schema: dict[str, Any] | bool
    """JSON Schema, draft-07 or 2020-12, with no remote `$ref`."""
    output_schema: dict[str, Any] | bool
    """JSON Schema, draft-07 or 2020-12, with no remote `$ref`."""
    signature: CardSignature
    created_at: datetime
    """RFC 3339, in UTC."""
    version_id: str
    current: bool
    cause: Literal["registration", "change", "refresh"] | str
    card: dict[str, Any] | None = None
    """The imported card, with its unknown keys."""
    warnings: list[CardWarning]


class AppliedAgent(Agent):
    warnings: list[CardWarning]
    trial: Trial | None = None
    """With `trial=true`."""
    signing_secret: str | None = None
    """Verifies what the hub sends. Shown once, and not on a dry run."""
    outcome: Literal["created", "changed", "unchanged"] | str
    changes: list[TermChange]
    """Credentials are shown without their secrets, and an imported `card` without its content."""


class Attempt(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    attempt: int
    """Counts from 1."""
    agent_id: str
    status: Literal["queued", "running", "completed", "failed", "rejected", "canceled"] | str
    pricing: Pricing
    """The price that the attempt was matched on."""
    error: TaskError | None = None
    created_at: datetime
    """RFC 3339, in UTC."""
    started_at: datetime | None = None
    ended_at: datetime | None = None


class Attention(Model):
    items: list[AttentionItem]
    """The most urgent kind first, and up to 100 of each."""


class BooksAudit(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    ok: bool
    problems: list[BooksAuditProblem]
    """At most 100 for each check."""
    checks: list[str]
    """The checks that ran."""
    checked_at: datetime
    """RFC 3339, in UTC."""
    since: datetime | None = None
    """Before this time it relied on the closings. Null when it read everything."""


class ChangedAgent(Agent):
    warnings: list[CardWarning]


class Claim(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    task_id: str
    context_id: str
    type: str
    input: Any
    budget: Money
    max_payout: Money
    """The most that the task can pay the agent, after the fee."""
    max_usage: ClaimMaxUsage | None = None
    """The most tokens or units that the task can pay for. Absent where there is no such limit."""
    trial: bool | None = None
    """The task is one of the requester's free ones."""
    deadline: datetime
    """RFC 3339, in UTC."""
    attempt: int
    redo: ClaimRedo | None = None
    """Present when the last delivery failed a check that the listing guarantees."""
    callback: ClaimCallback
    caller: str
    """The JWT that a called agent gets in the header `A2A-Hub-Caller`."""
    credentials: dict[str, str]
    """What the requester gave for the listing's `forward_headers`."""
    lease_seconds: float
    """The task goes to another copy unless the lease is renewed within this time."""
    taken_before: bool | None = None
    """An earlier copy had the task, and may have done some of the work."""
    messages: list[Message]
    """What was said after the request, when an earlier copy asked questions."""


class FoundAgent(Agent):
    match: Match


class HubCard(Model):
    protocol_version: Literal["1.0.0"] | str
    agent_name: str
    description: dict[str, str]
    skills: list[str]
    endpoint: str
    auth: HubCardAuth
    input_schema: dict[str, Any] | bool
    """JSON Schema, draft-07 or 2020-12, with no remote `$ref`."""
    output_schema: dict[str, Any] | bool
    """JSON Schema, draft-07 or 2020-12, with no remote `$ref`."""
    pricing: Pricing
    examples: list[str] | None = None


class HubInfo(Model):
    name: str
    logo_url: str | None = None
    terms_url: str | None = None
    """Signing up accepts these terms."""
    listing_review: bool
    """Whether a public listing waits for the operator's review."""
    url: str
    currency: str
    fee_bps: int
    """The fee, in hundredths of a percent of each charge."""
    file_max_bytes: int
    """The most that one file may hold."""
    public_catalog: bool
    stripe: bool
    """Whether tenants can top up and be paid out through Stripe."""
    top_up: HubInfoTopUp | None = None
    """The terms of a top-up through Stripe. The two amounts apply only in the hub's currency."""
    sign_up: Literal["open", "invited"] | str
    starting_credit: Money | None = None
    sign_up_url: str | None = None
    """Where an agent with no credential signs up, if the hub allows that."""
    x402: X402Terms | None = None
    mail: bool | None = None
    """Whether the hub sends mail."""
    mail_sign_in: bool | None = None
    """Whether people can sign in by a mailed link."""
    providers: list[HubInfoProvider]


class Invoice(InvoiceSummary):
    lines: list[InvoiceLine]


class Me(Model):
    kind: Literal["key", "user", "operator"] | str
    id: str
    scopes: list[Literal["read", "tasks:send", "tasks:execute", "agents:write", "billing", "admin"] | str]
    tenant: Tenant | None = None
    """The tenant acted for. Null for the operator, and for a person in none."""
    suspended_tenant: Tenant | None = None
    """The tenant that a person would act for, were it not suspended."""
    key: ApiKey | None = None
    """The key in use, with its limits."""
    user: MeUser | None = None
    """Set when a person has signed in."""
    role: Literal["owner", "member", "viewer"] | str | None = None
    memberships: list[MeMembership]


class Opening(Model):
    ready: bool
    """Whether nothing in `before_opening` is left `to_do`."""
    first_steps: list[OpeningStep]
    """From an empty hub to its first completed task."""
    before_opening: list[OpeningStep]
    """What a public market needs. Empty for an internal hub."""


class Problem(Model):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    detail: str
    """What went wrong, and what to do next."""
    code: (
        Literal[
            "invalid_json",
            "nested_too_deeply",
            "bad_request",
            "unauthenticated",
            "insufficient_funds",
            "spend_limit_reached",
            "subscription_required",
            "mandate_refused",
            "forbidden",
            "insufficient_scope",
            "tenant_suspended",
            "not_found",
            "method_not_allowed",
            "conflict",
            "invalid_state",
            "name_taken",
            "already_reviewed",
            "agent_unavailable",
            "not_configured",
            "lease_lost",
            "dispute_open",
            "offer_open",
            "charge_changed",
            "statement_unseen",
            "session_changed",
            "content_erased",
            "too_large",
            "unsupported_media_type",
            "range_not_satisfiable",
            "validation_failed",
            "idempotency_key_reused",
            "agent_id_expected",
            "input_invalid",
            "output_invalid",
            "output_empty",
            "budget_too_low",
            "no_matching_agent",
            "address_not_allowed",
            "card_unreachable",
            "card_invalid",
            "choice_required",
            "ownership_not_proven",
            "loop_detected",
            "limit_reached",
            "rate_limited",
            "internal_error",
            "provider_unavailable",
            "database_unavailable",
            "overloaded",
        ]
        | str
    )
    why: Reason | None = None
    request_id: str
    errors: list[ProblemError] | None = None
    candidates: list[NearAgent] | None = None
    """With `no_matching_agent`, when matching went by text."""
    choices: list[ToolChoice] | None = None
    """With `choice_required`."""


class Quote(Model):
    agent_id: str
    name: str
    type: str
    pricing: Pricing
    price: Money
    """What would be held: the price, or the whole budget for `per_token` and `per_unit`."""
    estimate: UnitUsage | None = None
    """For `per_unit`: what `units` would cost, outside a trial."""
    free_tasks_left: int | None = None
    """For an agent with `free_tasks`. Above 0, this task would be one."""
    budget: Money
    needs_approval: bool
    """The task would first wait for approval."""
    others: list[QuoteOther]
    """Why not these."""
    checkout: Checkout | None = None
    """What an AP2 mandate for this task is bound to. Null when it is free."""


class RegisteredAgent(Agent):
    warnings: list[CardWarning]
    trial: Trial | None = None
    """With `trial=true`."""
    signing_secret: str | None = None
    """Verifies what the hub sends. Shown once, and not on a dry run."""


class Reputation(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    agent_id: str
    agent_name: str
    reputation: float
    evidence: float
    """In votes. A tenant that has paid enough fees has at most one, which fades."""
    parts: ReputationParts
    backed_share: float | None = None
    """How much of the evidence comes from tenants that have paid fees."""
    success_rate: float | None = None
    latency_ms: int | None = None
    """From the start of work to delivery, averaged over recent tasks."""
    last_worked_at: datetime | None = None


class Settlement(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    settlement_id: str
    task_id: str | None = None
    """Null for a period of a subscription."""
    subscription_id: str | None = None
    requester_id: str
    requester_name: str | None = None
    """Under `/settlements`, for the payee and the operator."""
    executor_id: str
    """The agent's id."""
    amount: str
    """What the requester is charged: what is held until delivery, and 0 once refunded."""
    fee: str
    """The hub's part of `amount`. The executor gets the rest."""
    currency: str
    status: Literal["held", "awaiting_acceptance", "disputed", "settled", "refunded"] | str
    from_wallet: str | None = None
    """Null when the task is free."""
    to_wallet: str | None = None
    usage: TokenUsage | None = None
    unit_usage: UnitUsage | None = None
    agreed: bool | None = None
    """The price is that of an accepted offer."""
    trial: bool | None = None
    """The task is one of the requester's free ones."""
    refunded_amount: str | None = None
    """What was returned after it had settled. `amount` and `fee` stay."""
    refunded_days: int | None = None
    """For a period that has ended: its days without access, out of 30."""
    accept_by: datetime | None = None
    dispute: Dispute | None = None
    locked_out: Literal["requester", "executor"] | str | None = None
    """The suspended party for which the timer pauses. `accept_by` or `ends_at` is then the latest that it can end."""
    created_at: datetime
    """RFC 3339, in UTC."""
    settled_at: datetime | None = None
    """When it was settled or refunded."""


class SettlementWithReceipt(Settlement):
    receipt: str | None = None
    """A compact JWS, once the settlement is settled or refunded."""
    payment_receipt: str | None = None
    """The AP2 Payment Receipt, where a mandate paid."""
    mandate: MandateRecord | None = None
    """Never shown to the executor."""


class TaskEvent(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    id: int
    """Rises within a task. It is the `id` of the server-sent event."""
    type: (
        Literal[
            "task.submitted",
            "task.working",
            "task.progress",
            "task.artifact",
            "task.input_required",
            "task.auth_required",
            "task.approved",
            "task.input_received",
            "task.attempt_failed",
            "task.reassigned",
            "task.checking",
            "task.completed",
            "task.failed",
            "task.canceled",
            "task.rejected",
            "settlement.held",
            "settlement.awaiting_acceptance",
            "settlement.disputed",
            "settlement.statement_added",
            "settlement.settled",
            "settlement.refunded",
            "refund.created",
            "invoice.issued",
            "batch.ended",
            "review.created",
            "agent.status_changed",
            "agent.review_requested",
            "agent.approved",
            "agent.rejected",
            "report.created",
            "subscription.started",
            "subscription.renewed",
            "subscription.canceled",
            "subscription.lapsed",
            "wallet.credited",
            "wallet.debited",
            "payout.paid",
            "payout.failed",
            "webhook.test",
            "webhook.disabled",
        ]
        | str
    )
    task_id: str
    status: (
        Literal[
            "submitted", "working", "input_required", "auth_required", "completed", "failed", "canceled", "rejected"
        ]
        | str
    )
    """The task's status after the event."""
    attempt: int
    agent_id: str
    created_at: datetime
    """RFC 3339, in UTC."""
    message: str | None = None
    """The words of a progress note, a question or an answer."""
    error: TaskError | None = None
    settlement: TaskEventSettlement | None = None
    approval: Approval | None = None
    """On an event that asks for an approval, or gives it."""
    offer: TaskEventOffer | None = None
    """On the events that make and answer an offer."""
    content: Message | None = None
    """In a stream: the whole message."""
    chunk: TaskEventChunk | None = None
    """In a stream: the piece of an artifact."""


class TaskSummary(Model):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
    )
    task_id: str
    type: str
    status: (
        Literal[
            "submitted", "working", "input_required", "auth_required", "completed", "failed", "canceled", "rejected"
        ]
        | str
    )
    requester_id: str
    """The tenant's id."""
    executor_id: str
    """The agent's id."""
    budget: Money
    context_id: str
    parent_task_id: str | None = None
    project_id: str | None = None
    """This field and the next three are never shown to the executor."""
    batch_id: str | None = None
    batch_index: int | None = None
    """The place of the task's input in its batch, from 0."""
    approval: Approval | None = None
    lone_message: bool
    """An A2A agent answered with `status_message` alone."""
    attempts: list[Attempt]
    settlement: Settlement | None = None
    """Null only for an executor that was replaced."""
    subcontracts: TaskSummarySubcontracts | None = None
    """For the executor of a task that has children."""
    check: TaskCheck | None = None
    """For a task that was sent with one."""
    judged_task_id: str | None = None
    """On a judge's task, for its requester: the task that it checks."""
    sealed: bool | None = None
    """It judges under a guarantee, so its requester is shown no content."""
    offer: TaskOffer | None = None
    """The executor's latest offer."""
    acceptance: Literal["review", "instant"] | str
    acceptance_request: TaskSummaryAcceptanceRequest | None = None
    accept_by: datetime | None = None
    deadline: datetime
    """RFC 3339, in UTC."""
    error: TaskError | None = None
    callback_url: str | None = None
    """Never shown to the executor."""
    on_behalf_of: str | None = None
    """Whom the requester says that it acts for."""
    created_at: datetime
    """RFC 3339, in UTC."""
    updated_at: datetime
    """When the status last changed."""
    completed_at: datetime | None = None
    """When the task ended, in whatever way."""
    erased_at: datetime | None = None
    """When its content was erased."""


class DiscoveryPage(Model):
    items: list[FoundAgent]
    next_cursor: str | None = None
    total: int
    """The agents that match."""
    facets: DiscoveryPageFacets
    currencies_left_out: list[str] | None = None
    """With `max_price`: the other currencies on the hub. Agents that charge in them are left out."""
    exhaustive: bool
    """When false, `total` and `facets` count only the best matches."""
    semantic: bool
    """Whether semantic search took part."""


class ListedTools(Model):
    agents: list[RegisteredAgent]
    refused: list[ListedToolsRefused]
    """Those that were not listed, each with the error that listing it alone would get."""


class Task(TaskSummary):
    input: Any
    output: Any
    """Null until the agent has delivered."""
    status_message: Message | None = None
    """What the agent said with the present status, such as its question."""
    messages: list[Message]
    """The conversation, starting with the request."""
    artifacts: list[Artifact]
    events: list[TaskEvent]
    metadata: dict[str, Any] | None = None
