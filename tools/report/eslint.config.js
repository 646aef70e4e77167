import js from '@eslint/js';

const forbid = (message, ...selectors) => selectors.map((selector) => ({ selector, message }));

export default [
  js.configs.recommended,
  {
    // tsc knows which globals there are.
    rules: { 'no-undef': 'off', eqeqeq: 'error', 'prefer-const': 'error', 'no-shadow': 'error' },
  },
  {
    files: ['tools/report/page/**/*.js', 'tools/web/site/**/*.js'],
    rules: {
      'no-eval': 'error',
      'no-restricted-syntax': [
        'error',
        ...forbid(
          "Users' text must stay text: build elements with h().",
          'Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML|DOMParser)$/]',
        ),
      ],
    },
  },
];
