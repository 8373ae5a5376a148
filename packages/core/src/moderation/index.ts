export {
  dismissReport,
  eraseReports,
  fileReport,
  listOwnReports,
  listReports,
  upholdReport,
  upholdReportsOn,
} from './reports.ts';
export { approveListing, rejectListing } from './verdicts.ts';
