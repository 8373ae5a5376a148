import '@mantine/core/styles.css';
import '@mantine/notifications/styles.css';
import './shell/styles.css';
import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { setNonce } from 'get-nonce';
import { createRoot } from 'react-dom/client';
import { RouterProvider } from 'react-router/dom';
import { queryClient } from './api/queries.ts';
import { language } from './language/translate.ts';
import { router } from './shell/routes.tsx';
import { colorVariables, theme } from './shell/theme.ts';

const { styleNonce = '' } = document.documentElement.dataset;
// For the style element with which a dialog stops the page from scrolling.
setNonce(styleNonce);
document.documentElement.lang = language;

createRoot(document.getElementById('console')!).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={colorVariables}
    defaultColorScheme="auto"
    getStyleNonce={() => styleNonce}
  >
    <QueryClientProvider client={queryClient}>
      <RouterProvider router={router} />
    </QueryClientProvider>
    <Notifications limit={3} />
  </MantineProvider>,
);
