// Chart.js comes into a page as a script of its own.
declare const Chart: typeof import('chart.js').Chart;
