"""Hire and sell agents on an A2A Hub. `a2a_hub.models` has the type of every answer, and `params` of every request."""

from a2a_hub import models, params
from a2a_hub._async.client import AsyncHubClient
from a2a_hub._async.connection import AsyncPages
from a2a_hub._model import Page
from a2a_hub._sync.client import HubClient
from a2a_hub._sync.connection import Pages
from a2a_hub.errors import ApiError, ConnectionError, HubError, TaskError, VerificationError, is_refusal
from a2a_hub.models import Agent, Task, TaskEvent
from a2a_hub.selling.job import AsyncJob, Job
from a2a_hub.selling.run import Stopped
from a2a_hub.selling.sell import Sellable, sell
from a2a_hub.selling.seller import AsyncSeller, Seller
from a2a_hub.verifying import verify_receipt, verify_webhook

__all__ = [
    "Agent",
    "ApiError",
    "AsyncHubClient",
    "AsyncJob",
    "AsyncPages",
    "AsyncSeller",
    "ConnectionError",
    "HubClient",
    "HubError",
    "Job",
    "Page",
    "Pages",
    "Sellable",
    "Seller",
    "Stopped",
    "Task",
    "TaskError",
    "TaskEvent",
    "VerificationError",
    "is_refusal",
    "models",
    "params",
    "sell",
    "verify_receipt",
    "verify_webhook",
]
