import type { FieldError } from '@a2a-hub/contracts/errors';
import { Button, Group, Stack } from '@mantine/core';
import { useForm, type UseFormReturnType } from '@mantine/form';
import { createContext, type ReactNode, use, useEffect, useState } from 'react';
import { Refusal } from '../api/problem.ts';
import { useCommand } from '../api/queries.ts';
import { worded } from '../language/reasons.ts';
import { t } from '../language/translate.ts';
import { Problem } from './Problem.tsx';

export type FormValues = Record<string, string | boolean | string[]>;

const FormContext = createContext<UseFormReturnType<FormValues> | null>(null);

export function useEnclosingForm(): UseFormReturnType<FormValues> {
  return use(FormContext)!;
}

/** The fields that differ. An edit that sends only these cannot undo a change that was made elsewhere. */
export function changesOnly(before: Record<string, unknown>, after: Record<string, unknown>): object {
  return Object.fromEntries(
    Object.entries(after).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])),
  );
}

export interface FormProps<Values, Result> {
  initial: Values;
  submit: (values: Values) => Promise<Result>;
  /** On the button that submits. */
  label: string | ((values: Values) => string);
  danger?: boolean;
  onChange?: (values: Values) => void;
  onDone?: (result: Result) => unknown;
  onCancel?: () => void;
  children?: ReactNode | ((values: Values) => ReactNode);
}

/** When what is stored changes, as in a second window, each field that was not touched follows it. */
function useStoredValues(form: UseFormReturnType<FormValues>, stored: FormValues): void {
  useEffect(() => {
    const before = form.getInitialValues();
    const changed = Object.keys(changesOnly(before, stored));
    if (changed.length === 0) return;
    const touched = changesOnly(before, form.getValues());
    form.setInitialValues(stored);
    for (const name of changed) if (!(name in touched)) form.setFieldValue(name, stored[name]!);
  });
}

function controlsOf(element: HTMLFormElement): HTMLInputElement[] {
  return [...element.querySelectorAll<HTMLInputElement>('[data-api-path]')];
}

/** The control for exactly this path, or else for one that holds it or lies within it. */
function controlFor(controls: HTMLInputElement[], { path }: FieldError): HTMLInputElement | undefined {
  const own = (control: HTMLInputElement): string => control.dataset.apiPath!;
  return (
    controls.find((control) => own(control) === path) ??
    controls.find((control) => path.startsWith(`${own(control)}.`) || own(control).startsWith(`${path}.`))
  );
}

/** Keeps what was typed, and shows each of the hub's complaints at its field. Any other stands above the button. */
export function Form<Values extends FormValues, Result>(props: FormProps<Values, Result>): ReactNode {
  const { initial, submit, label, danger, onChange, onDone, onCancel, children } = props;
  const form = useForm<FormValues>({ initialValues: initial, onValuesChange: (next) => onChange?.(next as Values) });
  useStoredValues(form, initial);
  const values = form.values as Values;
  const command = useCommand(submit);
  const [problem, setProblem] = useState<Error>();

  /** True when every error has found its field. */
  function showAtFields(controls: HTMLInputElement[], errors: FieldError[]): boolean {
    const placed = errors.map((error) => ({ control: controlFor(controls, error), message: worded(error) }));
    const messages = placed.flatMap(({ control, message }) => (control ? [[control.name, message]] : []));
    form.setErrors(Object.fromEntries(messages.toReversed()));
    controls.find((control) => placed.some((error) => error.control === control))?.focus();
    return errors.length > 0 && messages.length === errors.length;
  }

  async function send(element: HTMLFormElement): Promise<void> {
    setProblem(undefined);
    const controls = controlsOf(element);
    const blank = controls.filter((control) => (control.required || control.dataset.required) && !control.value.trim());
    const message = t('Fill in this field.');
    const missing = blank.map((control) => ({ path: control.dataset.apiPath!, message }));
    if (command.isPending || showAtFields(controls, missing)) return;
    try {
      const result = await command.mutateAsync(values);
      await onDone?.(result);
    } catch (error) {
      const errors = error instanceof Refusal ? (error.problem.errors ?? []) : [];
      if (!showAtFields(controls, errors)) setProblem(error as Error);
    }
  }

  return (
    <form
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        // React passes a dialog's events up to the form that opened it.
        event.stopPropagation();
        void send(event.currentTarget);
      }}
    >
      <Stack>
        <FormContext value={form}>{typeof children === 'function' ? children(values) : children}</FormContext>
        {problem && <Problem error={problem} />}
        <Group justify="end" gap="xs">
          {onCancel && (
            <Button variant="default" onClick={onCancel}>
              {t('Back')}
            </Button>
          )}
          <Button type="submit" color={danger ? 'red' : undefined} loading={command.isPending} fullWidth={!onCancel}>
            {typeof label === 'string' ? label : label(values)}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
