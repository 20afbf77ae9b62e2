<!-- The datasets whose identifier begins as one of DWD's does. -->
<ogc:Filter xmlns:ogc="http://www.opengis.net/ogc" xmlns:dc="http://purl.org/dc/elements/1.1/">
  <ogc:And>
    <ogc:PropertyIsEqualTo>
      <ogc:PropertyName>dc:type</ogc:PropertyName>
      <ogc:Literal>dataset</ogc:Literal>
    </ogc:PropertyIsEqualTo>
    <ogc:Or>
      <ogc:PropertyIsLike wildCard="%" singleChar="_" escapeChar="\">
        <ogc:PropertyName>dc:identifier</ogc:PropertyName>
        <ogc:Literal>de.dwd.geoserver.%</ogc:Literal>
      </ogc:PropertyIsLike>
      <ogc:PropertyIsLike wildCard="%" singleChar="_" escapeChar="\">
        <ogc:PropertyName>dc:identifier</ogc:PropertyName>
        <ogc:Literal>de.dwd.vorhersage.%</ogc:Literal>
      </ogc:PropertyIsLike>
      <ogc:PropertyIsLike wildCard="%" singleChar="_" escapeChar="\">
        <ogc:PropertyName>dc:identifier</ogc:PropertyName>
        <ogc:Literal>urn:wmo:md:de-dwd%</ogc:Literal>
      </ogc:PropertyIsLike>
      <ogc:PropertyIsLike wildCard="%" singleChar="_" escapeChar="\">
        <ogc:PropertyName>dc:identifier</ogc:PropertyName>
        <ogc:Literal>urn:x-wmo:md:de.dwd.cdc::%</ogc:Literal>
      </ogc:PropertyIsLike>
    </ogc:Or>
  </ogc:And>
</ogc:Filter>
