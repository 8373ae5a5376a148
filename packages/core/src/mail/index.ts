export { mayMailForTenant, mayMailSignInLink, noteSignIn } from './allowances.ts';
export { background } from './background.ts';
export { LOOK_JOB, lookSoon } from './looks.ts';
export { queueMail } from './queue.ts';
export {
  changeChoices,
  choicesOf,
  forgetReader,
  noteLanguage,
  type Reader,
  readerKey,
  readerKeyIn,
  readersAt,
} from './readers.ts';
export { hasMail, hasMailSignIn } from './smtp.ts';
export { sendTestMail } from './test-mail.ts';
export { readLinkToken, signLinkToken } from './tokens.ts';
export { fill, mailTime, quotable, textFor } from './wording.ts';
