/** Finds one name in another as a reader would, whatever its case, spacing, accents or script. */
import { Converter } from 'opencc-js/t2cn';
import unhomoglyph from 'unhomoglyph';

const SMALL_CAPITALS = 'ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ';
/** The first letters of alphabets in circles and squares that Unicode does not decompose. */
const BOXED_ALPHABETS = [0x1f150, 0x1f170, 0x1f1e6];
const DIGITS_AS_LETTERS: Record<string, string> = { 0: 'o', 1: 'l', 3: 'e', 4: 'a', 5: 's', 7: 't', 8: 'b', i: 'l' };
const SIGNS_AS_LETTERS: Record<string, string> = { '@': 'a', $: 's', '|': 'l', '!': 'l' };

const UNSEEN = /[\p{Default_Ignorable_Code_Point}\p{Cf}\p{M}]/gu;
/** Words part at anything but a letter or a digit, at a capital after a small letter, and around a Chinese character. */
const BETWEEN_WORDS = /[^\p{Lu}\p{Ll}\p{Lo}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})|(?=\p{sc=Han})|(?<=\p{sc=Han})/u;

let toSimplified: ((text: string) => string) | undefined;

function plainLetter(character: string): string {
  const point = character.codePointAt(0)!;
  const boxed = BOXED_ALPHABETS.find((first) => point >= first && point < first + 26);
  const place = boxed ? point - boxed : SMALL_CAPITALS.indexOf(character);
  return place < 0 ? character : String.fromCharCode(97 + place);
}

function skeletonOf(word: string): string {
  return unhomoglyph(unhomoglyph(word).toLowerCase())
    .toLowerCase()
    .replace(/[\di]/g, (digit) => DIGITS_AS_LETTERS[digit] ?? digit)
    .replace(/[^\p{L}\p{N}]/gu, '');
}

function wordsOf(name: string): string[] {
  const simple = /\p{sc=Han}/u.test(name) ? (toSimplified ??= Converter({ from: 't', to: 'cn' }))(name) : name;
  return simple.split(BETWEEN_WORDS).map(skeletonOf).filter(Boolean);
}

/** A Cyrillic letter may look Latin in only one of its cases, and a sign may stand for a letter or part two words. */
function readingsOf(name: string): string[][] {
  const plain = Array.from(name.normalize('NFKD').replace(UNSEEN, ''), plainLetter).join('');
  const spelledOut = plain.replace(/[@$|!]/g, (sign) => SIGNS_AS_LETTERS[sign]!);
  return [...new Set([plain, plain.toUpperCase(), spelledOut])].map(wordsOf);
}

/** "Pythagoras" does not hold "Agora". Several words in a row are no accident, so one end of them may be joined on. */
function holds(words: string[], sought: string[]): boolean {
  const [text, part] = [words.join(''), sought.join('')];
  const edges = new Set([0, ...words.map((_word, index) => words.slice(0, index + 1).join('').length)]);
  const edgesNeeded = sought.length > 1 ? 1 : 2;
  for (let at = part ? text.indexOf(part) : -1; at >= 0; at = text.indexOf(part, at + 1)) {
    if (Number(edges.has(at)) + Number(edges.has(at + part.length)) >= edgesNeeded) return true;
  }
  return false;
}

/** Makes a function that says which of these names another one holds, if any. */
export function lookalikeFinder(names: string[]): (name: string) => string | undefined {
  const known = names.map((name) => ({ name, readings: readingsOf(name) }));
  return (name) => {
    const given = readingsOf(name);
    return known.find(({ readings }) => readings.some((sought) => given.some((words) => holds(words, sought))))?.name;
  };
}
