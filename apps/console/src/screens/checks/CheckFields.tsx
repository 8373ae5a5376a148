import type { Agent } from '@a2a-hub/contracts/agents';
import { AMOUNT_DECIMALS, amountMicros, formatAmount, parseDecimal } from '@a2a-hub/contracts/decimal';
import { CHECK_LIMITS } from '@a2a-hub/contracts/limits';
import { type ReactNode, useEffect } from 'react';
import { path } from '../../api/client.ts';
import { fieldRefusal } from '../../api/problem.ts';
import { useApi } from '../../api/queries.ts';
import { money } from '../../language/format.ts';
import { t } from '../../language/translate.ts';
import { CheckField, ChoiceField, given, LongField } from '../../ui/fields.tsx';
import { type FormValues, useEnclosingForm } from '../../ui/Form.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { budgetFor } from '../agent/budget.ts';
import { jsonIn } from '../agent/InputFields.tsx';
import { AgentsField } from '../keys/AgentsField.tsx';

export const BLANK_CHECK = {
  checked: false,
  check_schema: '',
  judges: [] as string[],
  judge_search: '',
  /** The most that the chosen judge may charge for one try, as the form has shown it. */
  judge_amount: '0',
  criteria: '',
  redos: String(CHECK_LIMITS.defaultRedos),
};

const REDOS = Object.fromEntries(Array.from({ length: CHECK_LIMITS.redos + 1 }, (_, count) => [count, String(count)]));

/** What the form's check adds to a task's budget. */
function judgesMicros(values: FormValues): bigint {
  const { checked, judges, judge_amount, redos } = values as typeof BLANK_CHECK;
  return checked && judges.length > 0 ? amountMicros(judge_amount) * (BigInt(redos) + 1n) : 0n;
}

/** A task's whole budget, given the agent's part. What is no amount goes as it is, for the hub to refuse at its field. */
export function withJudge(amount: string, values: FormValues): string {
  const [own, aside] = [parseDecimal(amount.normalize('NFKC').trim(), AMOUNT_DECIMALS), judgesMicros(values)];
  return own === null || aside === 0n ? amount : formatAmount(own + aside);
}

/** The `check` of a send, if the form asks for one. */
export function checkOf(values: FormValues): object | undefined {
  const { checked, check_schema, judges, judge_search, judge_amount, criteria, redos } = values as typeof BLANK_CHECK;
  if (!checked) return undefined;
  if (given(judge_search)) throw fieldRefusal('', t('Pick the judge from the list, or clear what you typed.'));
  const schema = given(check_schema) && jsonIn(check_schema, 'check.schema');
  const [agent_id] = judges;
  return { schema, redos, ...(agent_id && { agent_id, criteria: given(criteria), budget: judge_amount }) };
}

function JudgeFields({ id }: { id: string }): ReactNode {
  const { values, setFieldValue } = useEnclosingForm();
  const pricing = useApi<Agent>(path`/agents/${id}`).data?.pricing;
  const amount = pricing && pricing.model !== 'subscription' ? budgetFor(pricing).amount : '0';
  useEffect(() => {
    if (values.judge_amount !== amount) setFieldValue('judge_amount', amount);
  }, [amount, values.judge_amount, setFieldValue]);
  return (
    <>
      <LongField name="criteria" path="check.criteria" label={t('What the judge is to look for')} />
      {pricing && (
        <Notice tone="plain">
          {t('The judge adds at most {{amount}} to each task.', {
            amount: money(formatAmount(judgesMicros(values)), pricing.currency),
          })}
        </Notice>
      )}
    </>
  );
}

export function CheckFields(): ReactNode {
  const { checked, judges } = useEnclosingForm().values as typeof BLANK_CHECK;
  return (
    <>
      <CheckField
        name="checked"
        label={t('Check the output')}
        description={t('Output that passes is paid at once. Output that fails is redone, or disputed.')}
      />
      {checked && (
        <>
          <LongField name="check_schema" path="check.schema" label={t('Your JSON Schema for the output')} code />
          <AgentsField name="judges" searchName="judge_search" label={t('Judge')} most={1} />
          {judges[0] && <JudgeFields id={judges[0]} />}
          <ChoiceField name="redos" path="check.redos" label={t('Redos under the guarantee')} options={REDOS} />
        </>
      )}
    </>
  );
}
