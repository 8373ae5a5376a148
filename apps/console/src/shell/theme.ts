import { createTheme, type CSSVariablesResolver, type MantineThemeOverride } from '@mantine/core';

const SANS = "-apple-system, BlinkMacSystemFont, 'Segoe UI', Inter, Roboto, 'Helvetica Neue', Arial";
const CHINESE_SANS = "'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC'";

export const theme: MantineThemeOverride = createTheme({
  primaryColor: 'brand',
  primaryShade: 6,
  colors: {
    brand: [
      '#f1f0ff',
      '#e3e1fe',
      '#c8c4fd',
      '#b0aafb',
      '#a49dfa',
      '#6f64f0',
      '#5246e5',
      '#4438ca',
      '#382fa5',
      '#2e2782',
    ],
    dark: [
      '#e6e8ee',
      '#c3c8d4',
      '#a3aab9',
      '#7d8596',
      '#363c4b',
      '#2a2f3c',
      '#20242f',
      '#181b24',
      '#12141b',
      '#0c0e13',
    ],
  },
  black: '#1a1f36',
  fontFamily: `${SANS}, ${CHINESE_SANS}, sans-serif`,
  fontFamilyMonospace: `ui-monospace, SFMono-Regular, Menlo, Consolas, 'Liberation Mono', ${CHINESE_SANS}, monospace`,
  headings: {
    fontWeight: '650',
    sizes: { h1: { fontSize: '1.625rem' }, h2: { fontSize: '1rem' }, h3: { fontSize: '0.875rem' } },
  },
  fontWeights: { medium: '500' },
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  components: {
    Text: { defaultProps: { size: 'sm' } },
    Anchor: { defaultProps: { inherit: true } },
    InputLabel: { defaultProps: { mb: 3 } },
    InputWrapper: { defaultProps: { inputWrapperOrder: ['label', 'input', 'error', 'description'] } },
  },
});

/** Mantine's own greys and reds fall short of WCAG's contrast for small text. */
export const colorVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--mantine-color-dimmed': '#596175',
    '--mantine-color-placeholder': '#6b7385',
    '--mantine-color-error': '#c5221f',
    '--mantine-color-red-filled': '#c5221f',
    '--mantine-color-red-filled-hover': '#a50e0e',
  },
  dark: {
    '--mantine-color-placeholder': '#939bac',
    '--mantine-color-error': '#ff9b94',
    '--mantine-color-red-filled': '#c5221f',
    '--mantine-color-red-filled-hover': '#a50e0e',
  },
});
