export const LANGUAGES = { en: 'English', 'zh-CN': '简体中文' } as const;
export type Language = keyof typeof LANGUAGES;

function primary(tag: string): string {
  return tag.toLowerCase().split('-')[0]!;
}

/** The first of the wanted languages that is offered, by its whole tag or else by its primary language. */
export function bestLanguage<Tag extends string>(offered: Tag[], wanted: readonly string[]): Tag | undefined {
  for (const want of wanted) {
    const found = offered.find((tag) => tag === want) ?? offered.find((tag) => primary(tag) === primary(want));
    if (found) return found;
  }
  return undefined;
}
