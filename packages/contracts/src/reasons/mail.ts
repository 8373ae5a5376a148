export const MAIL = {
  mail_off: 'This hub sends no mail. Its operator can turn that on.',
  mail_sign_in_off: 'This hub does not sign people in by mail.',
  mail_link_gone: 'This link has been used, was replaced or has expired. Ask for a new one.',
  mail_needs_address: 'Your provider has not verified your address, so the hub cannot write to you.',
  mail_too_many_links: 'Too many sign-in links were asked for. Try again in an hour.',
  mail_not_taken: 'The mail server did not take the mail: {words}',
} as const;
