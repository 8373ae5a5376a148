/** The program of a process that reads OpenAPI documents for the hub. */
import { serveJobs } from '../../platform/process-pool.ts';
import { readOpenApi } from './reader/read.ts';

serveJobs(readOpenApi);
