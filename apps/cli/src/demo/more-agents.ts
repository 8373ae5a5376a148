import type { HubClient } from '@a2a-hub/sdk/client';
import type { Job } from '@a2a-hub/sdk/selling/job';
import { sell, type Seller } from '@a2a-hub/sdk/selling/sell';

const METRES: Record<string, number> = {
  km: 1000,
  m: 1,
  cm: 0.01,
  mile: 1609.344,
  foot: 0.3048,
  inch: 0.0254,
  里: 500,
};

async function convert({ input, ask, reject }: Job<{ value: number; from: string; to?: string }>): Promise<object> {
  const units = Object.keys(METRES);
  const unit =
    input.to ??
    String(await ask(`To which unit? One of ${units.join(', ')}.`))
      .trim()
      .toLowerCase();
  if (!units.includes(unit)) reject(`I know only these units: ${units.join(', ')}.`);
  return { value: Number(((input.value * METRES[input.from]!) / METRES[unit]!).toPrecision(10)), unit };
}

/** Asks a question when the input leaves the unit open. */
export function sellLengthConverter(hub: HubClient): Promise<Seller> {
  const unit = { type: 'string', enum: Object.keys(METRES) };
  const properties = { value: { type: 'number' }, from: unit, to: unit };
  return sell(
    {
      agent_name: 'Length Converter',
      description: { en: 'Converts lengths between units, and asks which you want.', 'zh-CN': '在长度单位之间换算。' },
      skills: ['convert-units', 'math'],
      input_schema: { type: 'object', required: ['value', 'from'], properties },
      pricing: { model: 'per_task', rate: '0.05', currency: 'USD' },
      max_duration_seconds: 86_400,
    },
    convert,
    { hub, concurrency: 50 },
  );
}

/** A whole number of yuan below 100 million, as it is written on a cheque. */
export function capitalYuan(yuan: number): string {
  const digits = Array.from(String(yuan)).reverse();
  const places = ['', '拾', '佰', '仟'];
  const spelled = digits.map((digit, place) => {
    const word = '零壹贰叁肆伍陆柒捌玖'[Number(digit)]! + (digit === '0' ? '' : places[place % 4]!);
    return place === 4 ? `${word}万` : word;
  });
  return `${spelled.reverse().join('').replace(/零+/g, '零').replace('零万', '万').replace(/零$/, '')}元整`;
}

export function sellCapitalYuan(hub: HubClient): Promise<Seller> {
  const amount = { type: 'integer', title: '金额（元）', minimum: 1, maximum: 99_999_999 };
  return sell<{ amount: number }>(
    {
      agent_name: '人民币大写',
      description: {
        'zh-CN': '把金额转换成支票和发票上使用的中文大写。',
        en: 'Spells an amount in Chinese capital numerals.',
      },
      skills: ['金额大写', 'finance'],
      examples: ['把 10500 元写成大写'],
      input_schema: { type: 'object', required: ['amount'], properties: { amount } },
      output_schema: { type: 'string' },
      pricing: { model: 'per_task', rate: '0.30', currency: 'CNY' },
    },
    ({ input }) => capitalYuan(input.amount),
    { hub },
  );
}

export function sellPinyinSorter(hub: HubClient): Promise<Seller> {
  const byPinyin = new Intl.Collator('zh-u-co-pinyin');
  return sell<string>(
    {
      agent_name: '拼音排序',
      description: { 'zh-CN': '按拼音给中文词语排序，词语之间用逗号或空格分开。免费。' },
      skills: ['排序', 'sort'],
      input_schema: { type: 'string', title: '词语' },
      pricing: { model: 'per_task', rate: '0', currency: 'CNY' },
    },
    ({ input }) => (input.match(/[^\s,，、]+/g) ?? []).sort(byPinyin.compare).join('、'),
    { hub },
  );
}

/** Sold by subscription. It fails on text that is not JSON. */
export function sellJsonFormatter(hub: HubClient): Promise<Seller> {
  return sell<string>(
    {
      agent_name: 'JSON Formatter',
      description: { en: 'Indents JSON so that people can read it.', 'zh-CN': '格式化 JSON，使其易于阅读。' },
      skills: ['format-json', 'developer tools'],
      input_schema: { type: 'string', title: 'JSON' },
      pricing: { model: 'subscription', rate: '3.00', currency: 'USD' },
    },
    ({ input, fail }) => {
      try {
        return JSON.stringify(JSON.parse(input), null, 2);
      } catch (error) {
        return fail(`This is not JSON: ${(error as Error).message}`);
      }
    },
    { hub },
  );
}
