const BLANK = '{}';
/** The hub's own messages are short. A longer one is an agent's or a person's. */
const MAX_CHARACTERS = 2000;

function patternOf(template: string): RegExp {
  const pieces = template.split(BLANK).map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`^${pieces.join('(\\S+)')}$`);
}

/** Translates the sentences of a message that match a template, and leaves the others as they are. */
export function sentenceTranslator(templates: Record<string, string>): (message: string) => string {
  const rules = Object.entries(templates).map(([template, translation]) => ({
    pattern: patternOf(template),
    translation,
  }));
  function translate(sentence: string): string {
    for (const { pattern, translation } of rules) {
      const words = pattern.exec(sentence)?.slice(1);
      if (words) return translation.replaceAll(BLANK, () => words.shift()!);
    }
    return sentence;
  }
  return (message) => {
    if (message.length > MAX_CHARACTERS) return message;
    const sentences = message.split(/(?<=\.) /).map(translate);
    return sentences.join(' ').replaceAll('。 ', '。');
  };
}
