import type { Part } from '@a2a-hub/contracts/content';
import type { Report } from '../connectors/index.ts';
import type { Hub } from '../platform/hub.ts';
import { attachOutput, type TaskState } from '../tasks/index.ts';

/** The report with its hub files as they are stored. Throws `output_invalid` for one that the agent may not read. */
export async function withStoredFiles(hub: Hub, state: TaskState, report: Report): Promise<Report> {
  async function stored<Holder extends { parts: Part[] }>(holder: Holder): Promise<Holder> {
    const parts = await attachOutput(hub, state, holder.parts);
    return parts === holder.parts ? holder : { ...holder, parts };
  }
  if (report.kind === 'chunk') {
    const artifact = await stored(report.chunk.artifact);
    return artifact === report.chunk.artifact ? report : { ...report, chunk: { ...report.chunk, artifact } };
  }
  if (report.kind === 'snapshot') {
    const artifacts = [];
    for (const artifact of report.artifacts) artifacts.push(await stored(artifact));
    return { ...report, artifacts };
  }
  return 'message' in report && report.message ? { ...report, message: await stored(report.message) } : report;
}
