package main

import (
	"fmt"
	"html"
	"strings"
)

// panel is a bar chart with a scale of its own, from zero.
type panel struct {
	title string
	bars  []bar
}

type bar struct {
	name string
	rate float64
	own  bool
}

// drawChart sets panels two abreast, on a background that suits a light page and a dark one.
func drawChart(panels []panel) string {
	const width, nameWidth, barWidth, step, top = 440, 135, 230, 26, 46
	height := 0
	for _, p := range panels {
		height = max(height, top+step*len(p.bars)+10)
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2933">`+"\n",
		2*width, height*((len(panels)+1)/2)+8)
	svg.WriteString(`<title>Requests a second, for Tarn and its peers</title><rect width="100%" height="100%" rx="8" fill="#f8fafc"/>` + "\n")
	for i, p := range panels {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)"><text x="16" y="30" font-size="15" font-weight="bold">%s</text>`+"\n",
			i%2*width, i/2*height, html.EscapeString(p.title))
		most := 1.0
		for _, b := range p.bars {
			most = max(most, b.rate)
		}
		for j, b := range p.bars {
			y, length, colour := top+j*step, max(1, barWidth*b.rate/most), "#9aa5b1"
			if b.own {
				colour = "#0b7285"
			}
			fmt.Fprintf(&svg, `<text x="16" y="%d">%s</text><rect x="%d" y="%d" width="%.1f" height="18" fill="%s"/><text x="%.1f" y="%[1]d">%[8]s</text>`+"\n",
				y+14, html.EscapeString(b.name), nameWidth, y, length, colour, nameWidth+length+6, perSecond(b.rate))
		}
		svg.WriteString("</g>\n")
	}
	return svg.String() + "</svg>\n"
}
