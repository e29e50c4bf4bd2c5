import './cases.js';
