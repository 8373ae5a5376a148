import { isDeepStrictEqual } from 'node:util';
import { type Artifact, type ArtifactChunk, foldChunks } from '@a2a-hub/contracts/content';

/** The chunks that bring what the hub has stored up to the agent's snapshot, repeating nothing that it can keep. */
export function missingChunks(stored: ArtifactChunk[], snapshot: Artifact[]): ArtifactChunk[] {
  const known = new Map(foldChunks(stored).map((artifact) => [artifact.artifactId, artifact.parts]));
  return snapshot.flatMap((artifact): ArtifactChunk[] => {
    const parts = known.get(artifact.artifactId);
    if (!parts?.every((part, index) => isDeepStrictEqual(part, artifact.parts[index]))) return [{ artifact }];
    // A chunk for each part, as a stream would have sent them, so that pieces of text join up in the output.
    return artifact.parts
      .slice(parts.length)
      .map((part) => ({ artifact: { ...artifact, parts: [part] }, append: true }));
  });
}
