/** The program of a process that does slow schema work for the hub. */
import { serveJobs } from '../platform/process-pool.ts';
import { withinTime } from './schema-time.ts';
import { doSchemaJob, prepareDrafts, type SchemaJob } from './schema-work.ts';

serveJobs((job: SchemaJob) => doSchemaJob(job, withinTime));
prepareDrafts();
