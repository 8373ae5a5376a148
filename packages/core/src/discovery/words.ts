import { Converter } from 'opencc-js/t2cn';
import { stem } from 'porter2';
import { eng, zho } from 'stopword';

export interface Word {
  /** As it was written, in lower case and without accents. */
  text: string;
  /** What the index keeps: a stem, or one or two characters of a script that has no spaces, simplified. */
  term: string;
  kind: 'word' | 'pair' | 'character';
  /** Says nothing about a job, like "the" or "的". */
  filler: boolean;
}

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー`;
/** C++ and C# are words of their own, and not the letter C. */
const SIGNED_LETTER = String.raw`[A-Za-z](?:\+\+|#)(?![A-Za-z])`;
const RUNS = new RegExp(String.raw`([${UNSPACED}]+)|${SIGNED_LETTER}|(?:(?![${UNSPACED}])[\p{L}\p{M}])+|\p{N}+`, 'gu');
const CASE_CHANGE = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const MAX_WORD_CHARACTERS = 40;
const FILLERS = new Set([...eng, ...zho]);

const UNSPACED_START = new RegExp(`^[${UNSPACED}]`, 'u');

export function isUnspaced(term: string): boolean {
  return UNSPACED_START.test(term);
}

const UNSPACED_CHARACTER = new RegExp(`[${UNSPACED}]`, 'gu');

/** A character of such a script says about as much as three letters. */
export function isMostlyUnspaced(text: string): boolean {
  return 4 * (text.match(UNSPACED_CHARACTER)?.length ?? 0) > text.length;
}

/** Drops width, invisible characters and the accents of Latin letters. */
export function plainText(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{Default_Ignorable_Code_Point}|[\u0300-\u036f]/gu, '')
    .normalize('NFC');
}

function spacedWords(run: string): Word[] {
  const parts = run.split(CASE_CHANGE);
  return (parts.length > 1 ? [run, ...parts] : parts)
    .filter((part) => part.length <= MAX_WORD_CHARACTERS)
    .map((part) => {
      const text = part.toLowerCase();
      return { text, term: stem(text), kind: 'word', filler: FILLERS.has(text) || /^\p{L}$/u.test(text) };
    });
}

const toSimplified = Converter({ from: 't', to: 'cn' });

/** Every character and every pair of neighbours, which needs no dictionary to know where words end. */
function unspacedWords(run: string): Word[] {
  // One by one, so that a character gives the same term whatever stands beside it.
  const singles = Array.from(run, (text): Word => {
    const term = toSimplified(text);
    return { text, term, kind: 'character', filler: FILLERS.has(term) };
  });
  return singles.flatMap((single, index): Word[] => {
    const next = singles[index + 1];
    if (!next) return [single];
    const filler = single.filler && next.filler;
    return [{ text: single.text + next.text, term: single.term + next.term, kind: 'pair', filler }, single];
  });
}

/** The words of a listing or a query, in order. Other signs than letters and digits only separate them. */
export function wordsOf(text: string): Word[] {
  return [...plainText(text).matchAll(RUNS)].flatMap(([run, unspaced]) =>
    unspaced ? unspacedWords(run) : spacedWords(run),
  );
}

const segmenter = new Intl.Segmenter('zh', { granularity: 'word' });

/** The text as a reader would divide it into words. */
export function wholeWords(text: string): string[] {
  return [...plainText(text).matchAll(RUNS)].flatMap(([run, unspaced]) =>
    unspaced
      ? (run.match(/.{1,100}/gu) ?? []).flatMap((part) => Array.from(segmenter.segment(part), ({ segment }) => segment))
      : run,
  );
}

/** The characters that are whole words in this text, like 画 in "画一只猫". */
export function loneCharacters(text: string): Set<string> {
  return new Set(wholeWords(text).filter((word) => isUnspaced(word) && /^.$/u.test(word)));
}

const LETTERS = Array.from('abcdefghijklmnopqrstuvwxyz');

/** The terms of all spellings that are one slip away: a letter missing, added, wrong, or swapped with the next. */
export function respellings(text: string): string[] {
  const spellings: string[] = [];
  for (let at = 0; at <= text.length; at++) {
    const [head, tail] = [text.slice(0, at), text.slice(at)];
    spellings.push(head + tail.slice(1), head + tail.slice(1, 2) + tail.slice(0, 1) + tail.slice(2));
    for (const letter of LETTERS) spellings.push(head + letter + tail, head + letter + tail.slice(1));
  }
  return [...new Set(spellings.map((spelling) => stem(spelling)))];
}
