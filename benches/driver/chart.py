"""The manual's chart: a bar for each workload's speed against the fastest peer."""

from html import escape

LEFT, TOP, WIDTH, ROW = 140, 44, 520, 22


def svg(title: str, ratios: dict[str, float]) -> str:
    unit = WIDTH / max(2, *ratios.values())
    bottom = TOP + ROW * len(ratios)
    size = f'width="{LEFT + WIDTH + 70}" height="{bottom + 32}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#1f2328">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="16" y="24" font-weight="bold">{escape(title)}</text>',
    ]
    for number, (name, ratio) in enumerate(ratios.items()):
        y, length = TOP + ROW * number, ratio * unit
        colour = "#2f6fb7" if ratio >= 1 else "#d9822b"
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 14}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{y + 2}" width="{length:.0f}" height="{ROW - 6}" fill="{colour}"/>',
            f'<text x="{LEFT + max(length, unit) + 6:.0f}" y="{y + 14}">{ratio:.2f}×</text>',
        ]
    parts += [
        f'<path d="M{LEFT + unit:.0f} {TOP - 4}V{bottom + 4}" stroke="#1f2328" stroke-dasharray="4 3"/>',
        f'<text x="{LEFT + unit:.0f}" y="{bottom + 20}" text-anchor="middle">fastest peer</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)
