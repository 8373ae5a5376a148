export { attachInput, attachOutput, fileReaderOf } from './commands/attachments.ts';
export { assignmentId, attemptActor, callbackActor, callbackToken, tokenHolders } from './commands/callback-token.ts';
export { commandTask } from './commands/command.ts';
export { cancelWork, concludeCheck, deliver, heldOutput } from './commands/delivery.ts';
export { concedeGroup, listDisputeGroups, resolveGroup, stateGroupCase } from './commands/dispute-groups.ts';
export { concedeDispute, disputeTask, resolveDispute, stateCase } from './commands/disputes.ts';
export { completeTask, OUTPUT_ARTIFACT_ID, reportProgress, reportProgressQuietly } from './commands/executor.ts';
export { checkedAnswer, readAnswer, storedOutput } from './commands/output.ts';
export { ran, reachesTask, requested, requireExecutor, requireRequester } from './commands/parties.ts';
export { momentReservations } from './commands/replay.ts';
export { credentialsFor, hasAny, keepCredentials, withoutSecrets } from './commands/credentials.ts';
export type { Standards } from './machine/state.ts';
export { acceptTask, answerTask, cancelTask, quoteCancellation } from './commands/requester.ts';
export { RETIME_JOB, retimeTenant } from './commands/retime.ts';
export {
  approvalCurrency,
  approvalView,
  approvedMicros,
  askApproval,
  awaitsApproval,
  capsOf,
  grantApproval,
  NO_TENANT,
  payerOf,
  pendingApproval,
  shareOf,
} from './machine/approval.ts';
export {
  AgentIsFull,
  hireApproved,
  claimAttempt,
  failOver,
  type Offer,
  PULL_PATIENCE_MS,
  releaseLease,
  retryAttempt,
  tellAgentToStop,
} from './machine/attempts.ts';
export { mapAttached, readStoredAddress, withOnlyFilesOf } from './machine/attachments.ts';
export {
  agree,
  confirmIfAgreed,
  decline,
  declineApproval,
  hasHadVerdict,
  isLatestOffer,
  noteOffer,
  offeredMicros,
  openOffer,
  putOffer,
  readOffer,
} from './machine/bargaining.ts';
export {
  awaitsVerdict,
  changeCheck,
  type CheckFunding,
  checkTermsOf,
  refuseWhileChecked,
  wholeBudgetMicros,
} from './machine/checks.ts';
export { scopedContextId } from './machine/contexts.ts';
export { lapseDispute } from './machine/disputes.ts';
export { type Draft, invalidState, type TaskEventData } from './machine/draft.ts';
export { failureReason } from './machine/failure-reason.ts';
export { openTask, upstreamMessageId } from './machine/opening.ts';
export { dueBy } from './machine/queue-time.ts';
export { accept } from './machine/settlement.ts';
export type { AttemptRow, StoredOffer, TaskRow, TaskState } from './machine/state.ts';
export { NEXT_JOB, STOP_JOB, TEND_JOB, wakeTime } from './machine/timers.ts';
export { CHECK_FAILED, hireJudge, type Verdict } from './machine/verdicts.ts';
export {
  appendOutput,
  ask,
  expire,
  fail,
  hasOpenOffer,
  noteProgress,
  requireOpen,
  resumeWork,
} from './machine/work.ts';
export { type FileReader, isFileInUse, readableFiles, unlinkUnlessPaid } from './store/attachments.ts';
export { disputesAgainst, openOffers, partiesToDisputes, pendingApprovals } from './store/awaiting.ts';
export { batchTopic, changeTask, commit, queueTopic, taskTopic } from './store/commit.ts';
export {
  chunksSoFar,
  lastTurnSeq,
  loadAnswers,
  loadMessage,
  loadMessages,
  loadNews,
  loadPieces,
  type Pieces,
  REQUEST_SEQ,
  sizesAround,
} from './store/content.ts';
export {
  countBacklog,
  countDisputes,
  countTasks,
  hasCompletedTask,
  hasOpenTasks,
  hasTasksToStop,
  openTasksOf,
} from './store/counts.ts';
export {
  countUnerased,
  type Erasable,
  eraseContent,
  ERASED_TEXT,
  findDisputes,
  findErasable,
  rewordDispute,
} from './store/erasing.ts';
export { nextSeqs, readTaskEvents, taskEventsIn } from './store/feed.ts';
export { extendLeases } from './store/leases.ts';
export { type Watch, watchTopic } from './store/watch.ts';
export {
  BATCH_TASKS,
  type BatchTally,
  openTasksOfBatch,
  tallyOfBatch,
  findProjectTasks,
  tallyProjects,
  type ProjectTally,
} from './store/projects.ts';
export { estimatedBytes, recordAfter, withRecord } from './store/record.ts';
export { firstSend, resendKey, reserveResendKey, termsFingerprint } from './store/resends.ts';
export { lockSettlement, markRefunded } from './store/refunding.ts';
export { countSettlements, findSettlements, Position, positionOf } from './store/settlement-search.ts';
export { type AnySettlement, loadSettlement, loadWeightyEndings } from './store/settlements.ts';
export {
  agentsAbove,
  type EarlierTurn,
  earlierTurns,
  findOrphansOf,
  loadAttempts,
  loadCallbacks,
  loadState,
  loadStates,
  upstreamTaskIds,
} from './store/states.ts';
export { dueToStart, nextToPull, waitingSkills, wakeWaiting } from './store/waiting.ts';
export { addressed, addressedParts, type Addresser, addresserFor } from './views/addresses.ts';
export { existingOutline, readForAnswer } from './views/answering.ts';
export { latestTasks } from './views/latest.ts';
export { listTasks, pageOfTasks } from './views/listing.ts';
export {
  followTask,
  getTask,
  getTaskAfterTurn,
  type Glance,
  glanceAtTask,
  turnIsOver,
  waitForTask,
} from './views/reading.ts';
export { settlementView } from './views/settlement.ts';
export { eventView, maxPayoutMicros, taskView } from './views/task.ts';
export { watchTask } from './store/watch.ts';
