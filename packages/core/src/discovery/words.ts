import { stem } from 'porter2';
import { eng, zho } from 'stopword';

export interface Word {
  /** As it was written, in lower case and without accents. */
  text: string;
  /** What the index keeps: a stem, or one or two characters of a script that has no spaces. */
  term: string;
  kind: 'word' | 'pair' | 'character';
  /** Says nothing about a job, like "the" or "的". */
  filler: boolean;
}

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー`;
const RUNS = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{M}])+|\p{N}+`, 'gu');
const CASE_CHANGE = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const MAX_WORD_CHARACTERS = 40;
const FILLERS = new Set([...eng, ...zho]);

const UNSPACED_START = new RegExp(`^[${UNSPACED}]`, 'u');

export function isUnspaced(term: string): boolean {
  return UNSPACED_START.test(term);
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

/** Every character and every pair of neighbours, which needs no dictionary to know where words end. */
function unspacedWords(run: string): Word[] {
  const characters = Array.from(run);
  return characters.flatMap((text, index): Word[] => {
    const single: Word = { text, term: text, kind: 'character', filler: FILLERS.has(text) };
    const next = characters[index + 1];
    if (next === undefined) return [single];
    return [{ text: text + next, term: text + next, kind: 'pair', filler: single.filler && FILLERS.has(next) }, single];
  });
}

/** The words of a listing or a query, in order. Anything that is no letter or digit only separates them. */
export function wordsOf(text: string): Word[] {
  return [...plainText(text).matchAll(RUNS)].flatMap(([run, unspaced]) =>
    unspaced ? unspacedWords(run) : spacedWords(run),
  );
}

const segmenter = new Intl.Segmenter('zh', { granularity: 'word' });

/** The characters that are whole words in this text, like 画 in "画一只猫". */
export function loneCharacters(text: string): Set<string> {
  const runs = [...plainText(text).matchAll(RUNS)].flatMap(([, unspaced]) => unspaced?.match(/.{1,100}/gu) ?? []);
  const words = runs.flatMap((run) => Array.from(segmenter.segment(run), ({ segment }) => segment));
  return new Set(words.filter((word) => /^.$/u.test(word)));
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
