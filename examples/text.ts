/** Segmenting takes time that grows faster than the text, so long lines are cut after a space or a full stop. */
const PIECE = /[^\n]{1,2000}(?:\n|$)|[^\n]{1,2000}[.!?。！？]\s*|[^\n]{1,2000}\s|[^\n]{1,2000}/gu;

function segments(text: string, granularity: 'word' | 'sentence'): Intl.SegmentData[] {
  const segmenter = new Intl.Segmenter('und', { granularity });
  return (text.match(PIECE) ?? []).flatMap((piece) => [...segmenter.segment(piece)]);
}

export function wordsOf(text: string): string[] {
  return segments(text, 'word').flatMap(({ segment, isWordLike }) => (isWordLike ? segment.toLowerCase() : []));
}

export function sentencesOf(text: string): string[] {
  return segments(text, 'sentence').flatMap(({ segment }) => segment.trim() || []);
}
