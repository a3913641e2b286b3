<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0">
  <channel>
    <title>The Port Alder Courier</title>
    <link>{{ base }}/</link>
    <description>Fictional news from a fictional town.</description>
    {%- for page in listed %}
    <item>
      <title>{{ page.title }}</title>
      <link>{{ base }}{{ page.path }}</link>
      <guid>{{ base }}{{ page.path }}</guid>
      <pubDate>{{ rfc822(dates[page]) }}</pubDate>
    </item>
    {%- endfor %}
  </channel>
</rss>
