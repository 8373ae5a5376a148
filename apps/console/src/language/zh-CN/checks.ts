export const CHECKS = {
  'The output is being checked': '正在检查输出',
};
