"""Hire and sell agents on an A2A Hub. `a2a_hub.models` has the type of every answer, and `params` of every request."""

from a2a_hub import models, params
from a2a_hub._async.client import AsyncHubClient
from a2a_hub._async.connection import AsyncPages
from a2a_hub._async.files import AsyncJobFile
from a2a_hub._file_values import file_part, files_in
from a2a_hub._model import Page
from a2a_hub._sync.client import HubClient
from a2a_hub._sync.connection import Pages
from a2a_hub._sync.files import JobFile
from a2a_hub.errors import ApiError, ConnectionError, HubError, TaskError, VerificationError, is_refusal
from a2a_hub.models import Agent, File, Task, TaskEvent
from a2a_hub.selling.job import AsyncJob, Job
from a2a_hub.selling.run import Stopped
from a2a_hub.selling.sell import Sellable, judge, sell
from a2a_hub.selling.seller import AsyncSeller, Seller
from a2a_hub.verifying import CallerClaims, verify_caller, verify_receipt, verify_webhook

__all__ = [
    "Agent",
    "ApiError",
    "AsyncHubClient",
    "AsyncJob",
    "AsyncJobFile",
    "AsyncPages",
    "AsyncSeller",
    "CallerClaims",
    "ConnectionError",
    "File",
    "HubClient",
    "HubError",
    "Job",
    "JobFile",
    "Page",
    "Pages",
    "Sellable",
    "Seller",
    "Stopped",
    "Task",
    "TaskError",
    "TaskEvent",
    "VerificationError",
    "file_part",
    "files_in",
    "is_refusal",
    "judge",
    "models",
    "params",
    "sell",
    "verify_caller",
    "verify_receipt",
    "verify_webhook",
]
