// jsdom gives MathML elements no `style`, which browsers have and the typesetter writes to.
Object.defineProperty(Element.prototype, 'style', { get: () => ({}), configurable: true })
